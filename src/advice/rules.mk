# The rules, and the helpers that they share, become C strings.
LUA_AS_STRING = od -An -v -tx1 $(1) | sed 's/ /\\x/g; s/.*/"&"/'

# The folder is a prerequisite so that a rule's removal is noticed.
$(BUILD)/gen/advice/rules.inc: $(sort $(wildcard src/advice/rules/*.lua)) src/advice/rules
	@mkdir -p $(@D)
	for rule in $(filter %.lua,$^); do \
		echo "{\"$${rule##*/}\"," && $(call LUA_AS_STRING,$$rule) && echo "},"; done >$@

$(BUILD)/gen/advice/peak.inc: src/advice/peak.lua
	@mkdir -p $(@D)
	$(call LUA_AS_STRING,$<) >$@

$(BUILD)/src/advice/rulebook.o lint: $(BUILD)/gen/advice/rules.inc
$(BUILD)/src/advice/rule.o lint: $(BUILD)/gen/advice/peak.inc
