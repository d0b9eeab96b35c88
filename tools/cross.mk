# Builds the engine and its tests with another compiler, for tools/cross, which sets OUT, CXX, the flags and R_INCLUDES.
GTEST := /usr/src/googletest/googletest
COMPILE = $(CXX) $(CXXFLAGS) -std=c++17 -pthread -isystem $(GTEST)/include -c $< -o $@
OURS := -MMD -MP -Wall -Wextra -Werror -ffp-contract=off -DHISTBOOST_ASSERTS -Isrc -Itests/cpp

objects = $(patsubst %.cpp,$(OUT)/%.o,$(wildcard $(1)))
ENGINE := $(call objects,src/*/*.cpp)
TESTS := $(call objects,tests/cpp/*/*_test.cpp)
BINDINGS := $(call objects,src/*.cpp)

# The engine is optimised as R would do it, since that could change a result.
$(ENGINE): OWN := -O2 -fno-trapping-math -ftree-vectorize
$(TESTS): OWN := -O1
$(BINDINGS): OWN := $(R_INCLUDES) -Wno-cast-function-type

all: $(OUT)/engine-tests.exe $(BINDINGS)

$(OUT)/engine-tests.exe: $(TESTS) $(ENGINE) $(OUT)/gtest-all.o $(OUT)/gtest_main.o
	$(CXX) $(CXXFLAGS) $^ -pthread $(LDFLAGS) -o $@

$(OUT)/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILE) $(OURS) $(OWN)

$(OUT)/%.o: $(GTEST)/src/%.cc
	$(COMPILE) -I$(GTEST)

-include $(patsubst %.o,%.d,$(ENGINE) $(TESTS) $(BINDINGS))
