# Builds the native tests against the engine's objects. Install the package from this checkout first, which makes them.
SRC := ../../src
OUT ?= ../../build/native
.DEFAULT_GOAL := $(OUT)/engine-tests

from_makevars = $(shell sed -n 's/^$(1) = //p' $(SRC)/Makevars)
CXX := $(shell R CMD config CXX17)
FLAGS := -std=c++17 -O1 -ffp-contract=off -pthread -I. -I$(SRC) $(filter -D%,$(call from_makevars,PKG_CPPFLAGS)) \
	$(shell R CMD config CPPFLAGS) $(TEST_FLAGS)
ENGINE := $(addprefix $(SRC)/,$(call from_makevars,ENGINE_OBJECTS))
TESTS := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard */*_test.cpp))

$(OUT)/engine-tests: $(TESTS) $(ENGINE)
	$(CXX) $^ $(shell R CMD config LDFLAGS) -lgtest_main -lgtest $(call from_makevars,PKG_LIBS) -o $@

$(OUT)/%.o: %.cpp $(SRC)/Makevars
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -MMD -MP -c $< -o $@

-include $(TESTS:.o=.d)
