#include "objective/objective.h"

#include <map>

#include "runtime/error.h"

namespace hb {
namespace {

struct Entry {
  ObjectiveMaker* make;
  Link link;
  Distribution distribution;
};

// A local static, because registrations in other files run in no fixed order while the library loads.
std::multimap<std::string, Entry>& Registry() {
  static std::multimap<std::string, Entry> registry;
  return registry;
}

// A duplicate is reported here, because an exception during loading would end the process.
const Entry& Find(const std::string& name) {
  const auto [first, end] = Registry().equal_range(name);
  if (first == end) Fail("There is no objective named '", name, "'.");
  if (std::next(first) != end) Fail("Two objectives are named '", name, "'.");
  return first->second;
}

}  // namespace

ObjectiveRegistration::ObjectiveRegistration(const char* name, ObjectiveMaker* make, Link link,
                                             Distribution distribution) {
  Registry().emplace(name, Entry{make, link, distribution});
}

std::unique_ptr<Objective> MakeObjective(const Context& context, const std::string& name, const Targets& targets,
                                         const ObjectiveOptions& options) {
  return Find(name).make(context, targets, options);
}

std::vector<std::string> ObjectiveNames() {
  std::vector<std::string> names;
  for (const auto& [name, entry] : Registry()) names.push_back(name);
  return names;
}

Link LinkOf(const std::string& objective) { return Find(objective).link; }

Distribution DistributionOf(const std::string& objective) { return Find(objective).distribution; }

}  // namespace hb
