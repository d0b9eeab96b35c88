#include "convert_settings.h"

#include "convert_objective.h"

namespace hb::r {
namespace {

TreeSettings AsTreeSettings(const Rcpp::List& list) {
  const auto number = [&](const char* name) { return Rcpp::as<double>(list[name]); };
  // R writes "no limit" as Inf, and the engine as 0.
  const auto limit = [&](const char* name) { return number(name) < 0x1p31 ? static_cast<int32_t>(number(name)) : 0; };
  TreeSettings tree;
  tree.depth = static_cast<int32_t>(Min<double>(number("depth"), kMaxDepth));
  tree.leaves = limit("leaves");
  tree.learning_rate = number("learning_rate");
  tree.l2 = number("l2");
  tree.l1 = number("l1");
  tree.min_gain = number("min_gain");
  tree.max_step = number("max_step");
  tree.min_leaf_weight = number("min_leaf_weight");
  tree.smoothing = number("smoothing");
  tree.row_sample = number("row_sample");
  tree.sample_by_gradient = Rcpp::as<std::string>(list["sampling"]) == "gradient";
  tree.column_sample = number("column_sample");
  tree.node_sample = number("node_sample");
  tree.split_points = limit("split_points");
  tree.seed = static_cast<int64_t>(number("seed"));
  return tree;
}

}  // namespace

Constraints AsConstraints(const Rcpp::List& list) {
  Constraints constraints;
  const Rcpp::IntegerVector monotone = list["monotone"];
  constraints.monotone.assign(monotone.begin(), monotone.end());
  constraints.interactions = Rcpp::as<std::vector<std::vector<int32_t>>>(list["interactions"]);
  return constraints;
}

BoostSettings AsSettings(const Rcpp::List& list) {
  BoostSettings settings;
  settings.objective = Rcpp::as<std::string>(list["objective"]);
  settings.rounds = Rcpp::as<int>(list["trees"]);
  settings.patience = Rcpp::as<int>(list["patience"]);
  settings.least_rounds = Rcpp::as<int>(list["least_rounds"]);
  settings.seconds = Rcpp::as<double>(list["seconds"]);
  settings.resumes = Rcpp::as<bool>(list["resumes"]);
  settings.tree = AsTreeSettings(list);
  settings.tolerance = Rcpp::as<double>(list["tolerance"]);
  settings.loss_to_beat = Rcpp::as<double>(list["loss_to_beat"]);
  settings.bags = Rcpp::as<int>(list["bags"]);
  settings.vector_leaves = Rcpp::as<bool>(list["vector_leaves"]);
  settings.constraints = AsConstraints(list);
  settings.options = AsOptions(list["options"]);
  settings.options.seed = settings.tree.seed;
  return settings;
}

}  // namespace hb::r
