# Each list of stems becomes the body of a C array.
GROUP_LISTS := $(patsubst src/targets/groups/%.txt,$(BUILD)/gen/groups/%.inc,\
	$(wildcard src/targets/groups/*.txt))

$(BUILD)/gen/groups/%.inc: src/targets/groups/%.txt
	@mkdir -p $(@D)
	sed 's/.*/"&",/' $< >$@

$(BUILD)/src/targets/groups.o: $(GROUP_LISTS)

$(BUILD)/gen/signatures.inc: src/targets/signatures.txt
	@mkdir -p $(@D)
	sed '/^#/d; /^$$/d; s/ *| */", "/g; s/.*/{"&"},/' $< >$@

$(BUILD)/src/targets/signature.o: $(BUILD)/gen/signatures.inc
