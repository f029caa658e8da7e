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
  [[nodiscard]] CountTable table() const {
    constexpr Index kObservationsPerCell = 20, kMostParts = 16;
    const Index inputs = sample_.input.levels, verdicts = inputs * sample_.stratum.levels;
    const Index parts = smaller(std::ssize(sightings_) / (kObservationsPerCell * verdicts * inputs), kMostParts);
    const CountTable fine = tabulate(sightings_, inputs);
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

/// An exact test needs verdicts that owe nothing to the inputs that they are compared with. So one half of
/// the data trains networks afresh, and the other is shuffled.
double p_value_by_halves(const Examples& examples, const std::vector<Code>& observations, const Workspace& workspace) {
  const auto halves = deal(observations, 2, examples.sample.input, workspace.random(Purpose::kHalves));
  if (halves[1].empty()) return 1;
  const Ladder ladder = climb_ladder(examples, halves[0], workspace);
  Verdicts verdicts(examples.sample);
  in_pieces(examples.sample, halves[1], workspace.context, [&](std::span<const Code> rows) {
    Eigen::MatrixXd ratios = Eigen::MatrixXd::Zero(examples.design.inputs, std::ssize(rows));
    for (const Fold& fold : ladder.folds) ratios += fold.network.ratios(rows);
    verdicts.add(rows, ratios);
  });
  return p_value(verdicts.table(), workspace);
}

/// Each row, as often as it was seen.
std::vector<Code> list_observations(const Sample& sample, const Workspace& workspace) {
  constexpr double kBytesEach = 160;  // Its place in each fold, and its verdicts.
  const double total = std::accumulate(sample.counts.begin(), sample.counts.end(), 0.0);
  if (total > kMaxDataRows || std::ssize(sample.outputs) > kMostOutputs || sample.input.levels > kMostInputs) {
    throw TooLarge{fmt::format("with several outputs the limits are {} observations, {} inputs and {} outputs, and "
                               "there are {}, {} and {}",
                               kMaxDataRows, kMostInputs, kMostOutputs, total, sample.input.levels, sample.outputs.size())};
  }
  workspace.require_memory(kBytesEach * total + Features::bytes_for(sample));
  std::vector<Code> observations;
  for (Code row = 0; row < sample.rows(); ++row) observations.insert(observations.end(), static_cast<size_t>(sample.counts[row]), row);
  return observations;
}

/// Nothing bounds what a decoder misses. In simulation it grows as the root of the noise that the most flexible
/// network can fit, since a pattern that is weaker than that noise goes unnoticed.
double unlearned(const Scores& scores, const Ladder& ladder) {
  constexpr double kPerRootOfNoise = 0.25;
  // In large samples the network's size and the length of its training count for more.
  constexpr double kShareOfScore = 0.01, kMoreStretches = 3;
  const double noise = larger(0.0, ladder.overfit) + larger(0.0, scores.trained.mean - scores.held_out.mean);
  return kPerRootOfNoise * std::sqrt(noise) + kShareOfScore * larger(0.0, scores.trained.mean) +
         kMoreStretches * ladder.still_rising;
}

}  // namespace

NetworkFindings decode_by_network(const Sample& sample, const Workspace& workspace) {
  const std::vector<Code> observations = list_observations(sample, workspace);
  const Design design(sample.table([](Index) { return 0; }));
  const Examples examples(sample, design, workspace.context);
  const Ladder ladder = climb_ladder(examples, observations, workspace);

  CrossValidation validation(design, workspace);
  Verdicts held_out(sample), trained(sample);
  double bound = 1;
  for (int f = 0; f < kNetworkFolds; ++f) {
    const Fold& fold = ladder.folds[f];
    const auto score = [&](const Fold& of, Verdicts& verdicts, void (CrossValidation::*add)(const Decoded&)) {
      in_pieces(sample, of.held_out, workspace.context, [&](std::span<const Code> rows) {
        const Eigen::MatrixXd ratios = fold.network.ratios(rows);
        (validation.*add)({columns_for(sample, rows), {ratios.data(), static_cast<size_t>(ratios.size())}});
        verdicts.add(rows, ratios);
      });
    };
    choose_priors(examples, fold, validation);
    score(fold, held_out, &CrossValidation::add_held_out);
    // The next fold stands for the training data, so that each observation is scored once in either way.
    score(ladder.folds[(f + 1) % kNetworkFolds], trained, &CrossValidation::add_trained);
    // The first fold's inputs have only helped to pick one of the ladder's ends.
    if (f == 0) bound = kMostLadders * p_value_bound(held_out.table());
  }

  NetworkFindings findings{validation.scores(), {}, held_out.table(), trained.table()};
  for (const Scores& scores : findings.scores) findings.unlearned.push_back(unlearned(scores, ladder));
  findings.p_value = bound < kLeastShuffledP ? bound : p_value_by_halves(examples, observations, workspace);
  return findings;
}

}  // namespace pirp::estimate
