# The style sheet and the script each become the body of a C array, with a 0 at its end.
WEB_ASSETS := $(BUILD)/gen/web/page.css.inc $(BUILD)/gen/web/page.js.inc

$(BUILD)/gen/web/%.inc: src/web/%
	@mkdir -p $(@D)
	{ od -An -v -tx1 $< | sed "s/ \(..\)/'\\\\x\1',/g" && echo 0; } >$@

$(BUILD)/src/web/document.o lint: $(WEB_ASSETS)
