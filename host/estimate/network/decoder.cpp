#include "host/estimate/network/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/estimate/network/ladder.hpp"
#include "host/estimate/shuffle_test.hpp"

namespace pirp::estimate {
namespace {

/// Whitening takes the cube of the first, and a step of training grows with the second.
constexpr Index kMostOutputs = 1024, kMostInputs = 1024;

/// Which input a network takes each observation for, and how sure it is.
class Verdicts {
 public:
  explicit Verdicts(const Sample& sample) : sample_(sample) {}

  void add(std::span<const Code> rows, const Eigen::MatrixXd& ratios) {
    for (Index i = 0; i < ratios.cols(); ++i) {
      Index likeliest = 0;
      const double sureness = ratios.col(i).maxCoeff(&likeliest) / ratios.col(i).sum();
      const auto run = static_cast<Code>(sample_.stratum.codes[rows[i]] * ratios.rows() + likeliest);
      sightings_.push_back({run, sample_.input.codes[rows[i]], sureness, 1});
    }
  }

  /// The columns are the verdicts, each cut by sureness into as many parts as the data can fill.
  [[nodiscard]] CountTable table(const RunContext& context) const {
    constexpr Index kObservationsPerCell = 20, kMostParts = 16;
    const Index inputs = sample_.input.levels, verdicts = inputs * sample_.stratum.levels;
    const Index parts =
        smaller(std::ssize(sightings_) / (kObservationsPerCell * verdicts * inputs), kMostParts);
    const CountTable fine = tabulate(sightings_, inputs, context);
    CountTable merged = merge_columns(fine, quantile_bins(fine, parts > 1 ? parts * verdicts : 1));
    for (Code& stratum : merged.stratum_of) stratum /= static_cast<Code>(inputs);
    return merged;
  }

 private:
  const Sample& sample_;
  std::vector<Sighting> sightings_;
};

/// A column for each of the rows, which must be in the order of their strata.
CountTable columns_for(const Sample& sample, std::span<const Code> rows) {
  CountTable table{sample.input.levels};
  for (const Code row : rows) {
    table.cells.push_back({sample.input.codes[row], static_cast<Code>(table.columns()), 1});
    table.stratum_of.push_back(sample.stratum.codes[row]);
  }
  return table;
}

void sort_by_stratum(const Sample& sample, std::vector<Code>& rows) {
  std::ranges::stable_sort(rows, {}, [&](Code row) { return sample.stratum.codes[row]; });
}

/// Calls use(some) on pieces whose ratios take little memory, each in the order of its strata.
void in_pieces(const Sample& sample, std::span<const Code> rows, const RunContext& context, const auto& use) {
  constexpr size_t kAtOnce = 1024;
  for (size_t first = 0; first < rows.size(); first += kAtOnce) {
    context.throw_if_stopped();
    std::vector<Code> some(rows.begin() + first, rows.begin() + smaller(first + kAtOnce, rows.size()));
    sort_by_stratum(sample, some);
    use(some);
  }
}

/// The fitted channel's columns are some of the training observations, as many of one input as of another.
void choose_priors(const Examples& examples, const Fold& fold, CrossValidation& validation) {
  constexpr Index kColumns = 16'384, kMostCells = 1 << 20;  // The prior then loses under 1e-3 nats.
  const Sample& sample = examples.sample;
  const Index inputs = examples.design.inputs;
  const Index each = larger<Index>(1, smaller(kColumns, kMostCells / inputs) / inputs);
  std::vector<double> taken(inputs);
  std::vector<Code> rows;
  for (const Code row : fold.training.empty() ? fold.held_out : fold.training) {
    double& so_far = taken[sample.input.codes[row]];
    if (so_far == static_cast<double>(each)) continue;
    ++so_far;
    rows.push_back(row);
  }
  sort_by_stratum(sample, rows);
  CountTable columns = columns_for(sample, rows);
  for (auto& cell : columns.cells) cell.count = examples.design.totals[cell.input] / taken[cell.input];
  const Eigen::MatrixXd ratios = fold.network.ratios(rows);
  validation.choose_priors({columns, {ratios.data(), static_cast<size_t>(ratios.size())}});
}

std::vector<Code> list_observations(const Sample& sample, const Workspace& workspace) {
  constexpr double kBytesEach = 160;  // Its place in each fold, and its verdicts.
  const double total = std::accumulate(sample.counts.begin(), sample.counts.end(), 0.0);
  if (total > kMaxDataRows || std::ssize(sample.outputs) > kMostOutputs ||
      sample.input.levels > kMostInputs) {
    throw TooLarge{fmt::format(
        "with several outputs the limits are {} observations, {} inputs and {} outputs, and "
        "there are {}, {} and {}",
        kMaxDataRows, kMostInputs, kMostOutputs, total, sample.input.levels, sample.outputs.size())};
  }
  workspace.require_memory(kBytesEach * total + Features::bytes_for(sample));
  std::vector<Code> observations;
  for (Code row = 0; row < sample.rows(); ++row)
    observations.insert(observations.end(), static_cast<size_t>(sample.counts[row]), row);
  return observations;
}

}  // namespace

NetworkDecoder::NetworkDecoder(const Sample& sample, const Workspace& workspace)
    : workspace_(workspace),
      observations_(list_observations(sample, workspace)),
      design_(sample.table([](Index) { return 0; }, workspace.context)),
      examples_(std::make_shared<const Examples>(sample, design_, workspace.context)) {
  const Ladder ladder = climb_ladder(*examples_, observations_, workspace);
  CrossValidation validation(design_, workspace);
  Verdicts held_out(sample), trained(sample);
  const auto score = [&](Exposure exposure, const Network& network, std::span<const Code> all,
                         Verdicts* verdicts) {
    in_pieces(sample, all, workspace.context, [&](std::span<const Code> rows) {
      const Eigen::MatrixXd ratios = network.ratios(rows);
      validation.add(exposure,
                     {columns_for(sample, rows), {ratios.data(), static_cast<size_t>(ratios.size())}});
      if (verdicts != nullptr) verdicts->add(rows, ratios);
    });
  };
  for (int f = 0; f < kNetworkFolds; ++f) {
    // The next fold stands for the training data, so that each observation is scored once in every way.
    const Fold &fold = ladder.folds[f], &next = ladder.folds[(f + 1) % kNetworkFolds];
    choose_priors(*examples_, fold, validation);
    score(Exposure::kHeldOut, fold.network, fold.held_out, &held_out);
    score(Exposure::kDecoded, next.network, fold.held_out, nullptr);
    score(Exposure::kTrained, fold.network, next.held_out, &trained);
    // The first fold's inputs have only helped to pick one of the ladder's ends.
    if (f == 0) p_value_bound_ = kMostLadders * estimate::p_value_bound(held_out.table(workspace.context));
  }
  scores_ = validation.scores();
  held_out_table_ = held_out.table(workspace.context);
  trained_table_ = trained.table(workspace.context);
  overfit_ = ladder.overfit;
}

/// An exact test needs verdicts that owe nothing to the inputs that they are compared with. So one half of
/// the data trains networks afresh, and the other is shuffled.
double NetworkDecoder::p_value() const {
  const Sample& sample = examples_->sample;
  const auto halves = deal(observations_, 2, sample.input, workspace_.random(Purpose::kHalves));
  if (halves[1].empty()) return 1;
  const Ladder ladder = climb_ladder(*examples_, halves[0], workspace_);
  Verdicts verdicts(sample);
  in_pieces(sample, halves[1], workspace_.context, [&](std::span<const Code> rows) {
    Eigen::MatrixXd ratios = Eigen::MatrixXd::Zero(design_.inputs, std::ssize(rows));
    for (const Fold& fold : ladder.folds) ratios += fold.network.ratios(rows);
    verdicts.add(rows, ratios);
  });
  return estimate::p_value(verdicts.table(workspace_.context), workspace_);
}

}  // namespace pirp::estimate
