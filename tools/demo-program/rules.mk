$(BUILD)/demo: tools/demo-program/demo.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -O2 -o $@ $< -l:liblapack.so.3 -l:libblas.so.3 -lfftw3
