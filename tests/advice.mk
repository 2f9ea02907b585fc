# For each rule that needs no trace, a program with its fault and the twin.
PROOFS := $(BUILD)/tests/programs/advice
PROOF_FLAGS = -std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wshadow $(WERROR)
PROOF_CC = $(CC)

.PHONY: test-programs advice-programs
test-programs: advice-programs
advice-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/advice/*.c))

$(addprefix $(PROOFS)/,tiny-calls level-2-loop reference-blas oversubscription): \
	PROOF_LIBS = -l:libblas.so.3 -pthread
$(PROOFS)/explicit-inverse $(PROOFS)/eigenvectors: PROOF_LIBS = -l:liblapack.so.3 -l:libblas.so.3
$(PROOFS)/fftw-replanning $(PROOFS)/fft-awkward-size: PROOF_LIBS = -lfftw3
$(PROOFS)/load-imbalance $(PROOFS)/small-messages: PROOF_CC = mpicc.openmpi

$(PROOFS)/%: tests/programs/advice/%.c tests/programs/advice/proof.h
	@mkdir -p $(@D)
	$(PROOF_CC) $(PROOF_FLAGS) -o $@ $< $(PROOF_LIBS)
