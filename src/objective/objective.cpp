#include "objective/objective.h"

#include "runtime/error.h"

namespace hb {
namespace {

struct Family {
  ObjectiveMaker* make;
  Link link;
};

Family FamilyOf(const std::string& name) {
  static const std::map<std::string, Family> families = {
      {"squared", {MakeSquared, Link::kIdentity}},   {"logistic", {MakeLogistic, Link::kLogit}},
      {"softmax", {MakeSoftmax, Link::kSoftmax}},    {"lambdarank", {MakeLambdaRank, Link::kIdentity}},
      {"pairwise", {MakePairwise, Link::kIdentity}}, {"xendcg", {MakeXeNdcg, Link::kIdentity}},
      {"yetirank", {MakeYetiRank, Link::kIdentity}}, {"clicks", {MakeClicks, Link::kIdentity}}};
  const auto found = families.find(name);
  if (found == families.end()) Fail("There is no objective named '", name, "'.");
  return found->second;
}

}  // namespace

std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         const ObjectiveOptions& options) {
  return FamilyOf(name).make(context, targets, options);
}

Link LinkOf(const std::string& objective) { return FamilyOf(objective).link; }

}  // namespace hb
