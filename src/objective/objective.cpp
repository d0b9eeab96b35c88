#include "objective/objective.h"

#include "runtime/error.h"

namespace hb {
namespace {

struct Family {
  std::unique_ptr<Objective> (*make)(const Context&, const Targets&, int);
  Link link;
};

Family FamilyOf(const std::string& name) {
  static const std::map<std::string, Family> families = {{"squared", {MakeSquared, Link::kIdentity}},
                                                         {"logistic", {MakeLogistic, Link::kLogit}},
                                                         {"softmax", {MakeSoftmax, Link::kSoftmax}},
                                                         {"lambdarank", {MakeLambdaRank, Link::kIdentity}}};
  const auto found = families.find(name);
  if (found == families.end()) Fail("There is no objective named '", name, "'.");
  return found->second;
}

}  // namespace

std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         int outputs) {
  return FamilyOf(name).make(context, targets, outputs);
}

Link LinkOf(const std::string& objective) { return FamilyOf(objective).link; }

}  // namespace hb
