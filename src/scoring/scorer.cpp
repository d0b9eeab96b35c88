#include "scoring/scorer.h"

#include "model/add_trees.h"
#include "model/margins.h"
#include "model/mask_tile.h"

namespace hb {
namespace {

// With fewer rows than this, each row walks several trees at once. With more, each tree takes several rows.
constexpr int64_t kFewRows = 16;
constexpr int64_t kMostTileValues = 1 << 21;

ForestView CheckedForest(const Value& arrays) {
  ForestView view;
  ForEachArray(
      [&](const char* name, auto& span) {
        const auto& array = arrays[name].Array<typename std::decay_t<decltype(span)>::value_type>();
        span = {array.data(), static_cast<int64_t>(array.size())};
      },
      view);
  if (arrays.Find("bags") != nullptr) view.bags = arrays["bags"].Number<int32_t>();
  CheckForest(view);
  return view;
}

}  // namespace

LoadedModel::LoadedModel(const Value& file)
    : steps(file["columns"], file["steps"]),
      forest(CheckedForest(file["forest"])),
      row_walker(forest),
      offsets(file["offsets"].Array<int32_t>()),
      unstored(file["unstored"].Number<double>()),
      scale{LinkNamed(file["link"].String()), file["thresholds"].Array<double>(), file["probs"].Array<double>()},
      response_names(file["response_names"].Strings()),
      link_names(file["link_names"].Strings()) {
  const std::vector<int32_t>& slots = file["features"].Array<int32_t>();
  if (slots.empty() || slots.size() != forest.levels.size()) FailDamagedFile("its features and trees disagree");
  for (const int32_t feature : forest.columns) features.push_back(slots[feature]);
  const auto is_slot = [&](int32_t slot) { return slot >= 0 && slot < steps.Slots(); };
  if (!std::all_of(features.begin(), features.end(), is_slot) || !std::all_of(offsets.begin(), offsets.end(), is_slot))
    FailDamagedFile("a feature or offset has no step");
  const int64_t outputs = forest.Outputs() / forest.bags;
  const auto has_size = [](const auto& array, int64_t size) { return static_cast<int64_t>(array.size()) == size; };
  if (!has_size(link_names, outputs) || !has_size(response_names, scale.Columns(outputs)) ||
      !(offsets.empty() || has_size(offsets, outputs))) {
    FailDamagedFile("its outputs and trees disagree");
  }
  if (const Value* fields = file.Find("distribution")) ReadDistribution(*fields, outputs);
  forest.Masks();  // It is planned on first use, which threads could not share.
}

void LoadedModel::ReadDistribution(const Value& fields, int64_t outputs) {
  distribution = ResponseModel::Named(
      fields["name"].String(), outputs, fields["spread"].Number<double>(),
      {fields["times"].Array<double>(), fields["strata"].Array<int32_t>(), fields["cumulative"].Array<double>()});
  parameter_names = fields["parameter_names"].Strings();
  stratum = fields["stratum"].Number<int32_t>();
  if (stratum >= steps.Slots()) FailDamagedFile("the stratum has no step");
}

Scorer::Scorer(const LoadedModel& model, bool gives_link, std::optional<Forecast> forecast)
    : model_(model),
      scale_(gives_link ? ResponseScale() : model.scale),
      forecast_(std::move(forecast)),
      outputs_(model.forest.Outputs() / model.forest.bags),
      width_(forecast_ ? forecast_->Columns() : scale_.Columns(outputs_)),
      tile_rows_(Clamp<int64_t>(kMostTileValues / (model.steps.Slots() + model.forest.Outputs()), 1, kMaskRows)),
      slots_(tile_rows_ * model.steps.Slots()),
      features_(tile_rows_ * model.features.size()),
      margins_(tile_rows_ * model.forest.Outputs()),
      masks_(model.forest.Masks().ScratchMasks()),
      conditions_(model.row_walker.ScratchBytes()) {}

void Scorer::ScoreTile(int64_t rows, double* out) {
  const PreparedForest& forest = model_.forest;
  model_.steps.Run(slots_.data(), rows);
  for (int64_t k = 0; k < forest.Outputs(); ++k) {
    const double* offsets = model_.offsets.empty() ? nullptr : &slots_[model_.offsets[k % outputs_] * rows];
    for (int64_t row = 0; row < rows; ++row)
      margins_[k * rows + row] = forest.baseline[k] + (offsets == nullptr ? 0 : offsets[row]);
  }
  AddTrees(GatherFeatures(rows));
  for (int64_t i = 0; forest.bags > 1 && i < rows * outputs_; ++i)
    margins_[i] = MeanOfBags(margins_.data() + i, forest.bags, rows * outputs_);
  if (!forecast_) return InvertLinkByRow(scale_, margins_.data(), rows, static_cast<int>(outputs_), out);
  for (int64_t row = 0; row < rows; ++row) {
    const double stratum = model_.stratum < 0 ? 0 : slots_[model_.stratum * rows + row];
    const int32_t code = stratum >= 0 && stratum < 0x1p31 ? static_cast<int32_t>(stratum) : -1;
    forecast_->OfRow(&margins_[row], rows, code, out + row * width_, 1);
  }
}

// The trees look a level up without a check, so one that is out of range must not reach them.
CsrView Scorer::GatherFeatures(int64_t rows) {
  const PreparedForest& forest = model_.forest;
  double* to = features_.data();
  for (size_t k = 0; k < model_.features.size(); ++k, to += rows) {
    const double* from = &slots_[model_.features[k] * rows];
    const int32_t levels = forest.levels[forest.columns[k]];
    for (int64_t row = 0; row < rows; ++row)
      to[row] = levels < 0 || (from[row] >= 0 && from[row] < levels) ? from[row] : kMissing;
  }
  return {rows, nullptr, nullptr, features_.data()};
}

void Scorer::AddTrees(const CsrView& block) {
  const PreparedForest& forest = model_.forest;
  const int64_t rows = block.rows;
  if (rows < kFewRows) {
    for (int64_t row = 0; row < rows; ++row) model_.row_walker.AddTrees(block, row, conditions_.data(), &margins_[row]);
  } else if (forest.Masks().IsFaster(forest.Trees(), rows, static_cast<double>(model_.features.size()))) {
    AddTreesWithMasks(forest, forest.Trees(), block, 0, rows, masks_.data(), margins_.data(), rows);
  } else {
    const Walker walker = HostWalker(forest);
    const auto add_numbers = [&](int64_t tree, double* sums) { walker.AddTree(tree, block, 0, rows, sums); };
    AddEachTree(forest, forest.Trees(), rows, add_numbers, margins_.data(), rows);
  }
}

}  // namespace hb
