#include "host/estimate/network/ladder.hpp"

#include <algorithm>
#include <exception>
#include <numeric>

namespace pirp::estimate {
namespace {

struct Rung {
  std::optional<Block> block;  ///< Or else the hidden layer.
  float step_length;
  Index least_steps, most_steps;
};

// A hidden layer may learn nothing for hundreds of steps, and then find a pattern. So it is given longer.
constexpr std::array kRungs = {
    Rung{Block::kLinear, 0.05F, 30, 2000},          Rung{Block::kSlopes, 0.02F, 30, 1000},
    Rung{Block::kComponentSlopes, 0.02F, 30, 1000}, Rung{Block::kSquares, 0.02F, 30, 1000},
    Rung{Block::kRadial, 0.02F, 30, 1000},          Rung{Block::kProducts, 0.01F, 30, 1000},
    Rung{Block::kScores, 0.02F, 30, 1000},          Rung{Block::kPeaks, 0.02F, 30, 1000},
    Rung{Block::kComponentPeaks, 0.02F, 30, 1000},  Rung{Block::kTails, 0.05F, 60, 1000},
    Rung{Block::kBumps, 0.01F, 30, 1000},           Rung{std::nullopt, 0.02F, 500, 8000},
};

/// A rung's networks are scored after this many steps, and then whenever the steps have grown by a half.
constexpr Index kFirstSteps = 8;
/// A rung ends once so many scores in a row have brought no gain.
constexpr int kPatience = 2;
/// Scores are compared on this many observations of each fold at most.
constexpr size_t kMostScored = 10'000;

class Climber {
 public:
  Climber(const Examples& examples, const std::vector<Code>& observations, const Workspace& workspace)
      : workspace_(workspace) {
    const auto parts =
        deal(observations, kNetworkFolds, examples.sample.input, workspace.random(Purpose::kFolds));
    for (int f = 0; f < kNetworkFolds; ++f) {
      Fold& fold = ladder_.folds.emplace_back(Fold{{}, parts[f], Network(examples)});
      for (int other = 1; other < kNetworkFolds; ++other) {
        const std::vector<Code>& part = parts[(f + other) % kNetworkFolds];
        fold.training.insert(fold.training.end(), part.begin(), part.end());
      }
      for (const Code row : scored(f))
        scored_mass_ += examples.design.weights[examples.sample.input.codes[row]];
      latest_.push_back(fold.network);
    }
    // A score that is only a lucky draw rises by about 1 / N.
    least_gain_ = larger(kNegligibleGain, 1 / static_cast<double>(observations.size()));
  }

  Ladder climb() {
    for (Fold& fold : ladder_.folds) fold.network.add_block(Block::kLinear);
    for (const Rung& rung : kRungs) try_rung(rung);
    const auto trained_score = [&](const auto& network_of) {
      return over_folds([&](int f) { return network_of(f).log_ratio(scored((f + 1) % kNetworkFolds)); });
    };
    ladder_.overfit = trained_score([&](int f) -> auto& { return latest_[f]; }) -
                      trained_score([&](int f) -> auto& { return ladder_.folds[f].network; });
    return std::move(ladder_);
  }

 private:
  static constexpr double kNegligibleGain = 2e-4;

  [[nodiscard]] std::span<const Code> scored(int f) const {
    const std::vector<Code>& rows = ladder_.folds[f].held_out;
    return std::span(rows).first(smaller(rows.size(), kMostScored));
  }

  /// The folds' sums, made on threads of their own, as a mean for an observation.
  double over_folds(const std::function<double(int)>& sum_of) const {
    std::array<double, kNetworkFolds> sums{};
    std::array<std::exception_ptr, kNetworkFolds> failures;
#pragma omp parallel for schedule(dynamic) \
    num_threads(std::clamp(workspace_.context.threads, 1, kNetworkFolds))
    for (int f = 0; f < kNetworkFolds; ++f) {
      try {
        sums[f] = sum_of(f);
      } catch (...) {
        failures[f] = std::current_exception();
      }
    }
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    workspace_.context.throw_if_stopped();
    return std::accumulate(sums.begin(), sums.end(), 0.0) / scored_mass_;
  }

  std::vector<Trainer> start_trainers(const Rung& rung) {
    std::vector<Trainer> trainers;
    for (const Fold& fold : ladder_.folds) {
      Random random = workspace_.random(Purpose::kTraining, streams_++);
      Network network = fold.network;
      if (!rung.block) network.add_hidden_layer(random);
      if (rung.block && rung.block != Block::kLinear) network.add_block(*rung.block);
      trainers.emplace_back(std::move(network), fold.training, rung.step_length, random);
    }
    return trainers;
  }

  void try_rung(const Rung& rung) {
    std::vector<Trainer> trainers = start_trainers(rung);
    double rung_best = -kInfinity;
    int idle = 0;
    for (Index done = 0; done < rung.most_steps && (idle < kPatience || done < rung.least_steps);) {
      const Index steps = larger(kFirstSteps, done / 2);
      const double score = over_folds([&](int f) {
        latest_[f] = trainers[f].advance(steps, workspace_.context);
        return latest_[f].log_ratio(scored(f));
      });
      done += steps;
      idle = score > rung_best + least_gain_ ? 0 : idle + 1;
      rung_best = larger(rung_best, score);
      if (!(score > best_ + least_gain_)) continue;
      best_ = score;
      for (int f = 0; f < kNetworkFolds; ++f) ladder_.folds[f].network = latest_[f];
    }
  }

  const Workspace& workspace_;
  Ladder ladder_;
  std::vector<Network> latest_;
  double scored_mass_ = 0, least_gain_ = 0, best_ = 0;
  Index streams_ = 0;
};

}  // namespace

std::vector<std::vector<Code>> deal(std::vector<Code> observations, int parts, const Coded& input,
                                    Random random) {
  std::ranges::shuffle(observations, random);
  std::vector<Index> turn(input.levels);
  std::iota(turn.begin(), turn.end(), 0);
  std::vector<std::vector<Code>> hands(parts);
  for (const Code row : observations) hands[turn[input.codes[row]]++ % parts].push_back(row);
  return hands;
}

Ladder climb_ladder(const Examples& examples, const std::vector<Code>& observations,
                    const Workspace& workspace) {
  return Climber(examples, observations, workspace).climb();
}

}  // namespace pirp::estimate
