#include "host/devices/cost_model.hpp"

#include <algorithm>

namespace pirp {
namespace {

// The host's figures are measured, and those of cards are assumptions that lean against them. docs/gpu.md
// lists both.
constexpr double kCoreCellsPerSecond = 3e9;
constexpr double kHostCellsPerSecond = 2e10;  // Memory limits what many cores can sweep.
constexpr double kCoreFlopPerSecond = 3e10;

constexpr double kDescribeSeconds = 0.2;  // Starting the driver, and loading the module.
constexpr double kStartSeconds = 0.4;     // A context, and the kernels.
constexpr double kBackendSeconds = 5e-3;
constexpr double kRoundTripSeconds = 2e-5;
constexpr double kTripsPerProblem = 60;
constexpr double kUploadBytesPerSecond = 8e9;
constexpr double kShareOfBandwidth = 0.7, kShareOfFlop = 0.5;
/// Newton's steps and the audit stay on the host.
constexpr double kShareLeftToHost = 0.05;
/// What may be lost, of the host's time, by looking at a card and then not using it.
constexpr double kShareAtRisk = 0.1;
constexpr cuda::Card kBestCard{Index{192} << 30, 8e12, 4e13};

// Passes over the cells in one solve.
constexpr double kMatrixPasses = 50, kModelPasses = 12, kTextbookPasses = 20'000, kWholePasses = 100;
/// Building a cell takes an exponential, a logarithm and a division, in passes on the host and in flop.
constexpr double kBuildPasses = 12, kBuildFlop = 120;
constexpr double kSweepFlop = 4;
/// A small channel's whole solve, for each cell. It is mostly barriers, so it counts eight times.
constexpr double kWholeFlop = 8 * 1000;

/// A sampled cell's exponential and its sums, in flop. On a card it also goes through memory a few times.
constexpr double kSampledFlop = 40, kSampledBytes = 10 * sizeof(double);
/// The model's coefficients and the searches' steps stay on the host, as do a few round trips in each pass.
constexpr double kShareOfSearchOnHost = 0.1, kTripsPerSampledPass = 4;

class Estimate {
 public:
  Estimate(const Workload& workload, const Host& host)
      : workload_(workload),
        host_(host),
        cells_(static_cast<double>(workload.cells)),
        problems_(static_cast<double>(workload.problems)),
        textbook_(workload.method == Method::kBlahutArimoto),
        built_(workload.upload_bytes == 0),
        whole_(!textbook_ && !built_ && cells_ <= problems_ * kSmallRows * kSmallColumns),
        passes_(textbook_ ? kTextbookPasses
                : built_  ? kModelPasses
                          : kMatrixPasses) {}

  [[nodiscard]] double host_seconds() const {
    const double speed = kCoreCellsPerSecond * host_.cores;
    if (workload_.sampled_passes > 0) return sampled_flop() / (kCoreFlopPerSecond * host_.cores);
    if (whole_) return cells_ * kWholePasses / speed;
    return cells_ * passes_ / std::min(speed, kHostCellsPerSecond) +
           cells_built(host_.memory_bytes) * kBuildPasses / speed;
  }

  [[nodiscard]] double card_seconds(const cuda::Card& card, CardState state) const {
    const double start = (state == CardState::kUnseen ? kDescribeSeconds : 0) +
                         (state == CardState::kStarted ? 0 : kStartSeconds) + kBackendSeconds;
    const double flop_per_second = kShareOfFlop * card.flop_per_second;
    const double upload = static_cast<double>(workload_.upload_bytes) / kUploadBytesPerSecond;
    if (const auto passes = static_cast<double>(workload_.sampled_passes); passes > 0) {
      const double moving = passes * cells_ * kSampledBytes / (kShareOfBandwidth * card.bytes_per_second);
      return start + std::max(moving, sampled_flop() / flop_per_second) +
             passes * kTripsPerSampledPass * kRoundTripSeconds + kShareOfSearchOnHost * host_seconds();
    }
    if (whole_) return start + std::max(upload, cells_ * kWholeFlop / flop_per_second);

    const double per_cell =
        std::max(sizeof(double) / (kShareOfBandwidth * card.bytes_per_second), kSweepFlop / flop_per_second);
    const double sweeping = cells_ * passes_ * per_cell;
    const double waiting = problems_ * (kTripsPerProblem + passes_) * kRoundTripSeconds;
    const double fixed = start + waiting + (textbook_ ? 0 : kShareLeftToHost * host_seconds());
    if (built_) return fixed + sweeping + cells_built(card.memory_bytes) * kBuildFlop / flop_per_second;
    // The host sweeps the rows of a matrix that the card cannot hold.
    const double held = share_held(card.memory_bytes);
    return fixed + held * (upload + sweeping) + (1 - held) * host_seconds();
  }

 private:
  [[nodiscard]] double sampled_flop() const {
    return cells_ * static_cast<double>(workload_.sampled_passes) *
           (kSampledFlop + 2 * workload_.sampled_work);
  }
  /// Of one member of the batch. A quarter of the memory is kept for other things.
  [[nodiscard]] double share_held(Index memory_bytes) const {
    return std::min(1.0, 0.75 * static_cast<double>(memory_bytes) / (sizeof(double) * cells_ / problems_));
  }
  /// A model that is not stored is built again for every pass.
  [[nodiscard]] double cells_built(Index memory_bytes) const {
    return built_ ? cells_ * workload_.work_per_cell * (share_held(memory_bytes) < 1 ? passes_ : 1) : 0;
  }

  const Workload& workload_;
  const Host& host_;
  double cells_, problems_;
  bool textbook_, built_, whole_;
  double passes_;
};

}  // namespace

bool card_pays_off(const Workload& workload, const Host& host, const cuda::Card& card, CardState state,
                   double gain) {
  const Estimate estimate(workload, host);
  return gain == 0 || estimate.host_seconds() > gain * estimate.card_seconds(card, state);
}

bool worth_asking_for_card(const Workload& workload, const Host& host, CardState state, double gain) {
  const bool affordable = state != CardState::kUnseen ||
                          kShareAtRisk * Estimate(workload, host).host_seconds() > kDescribeSeconds;
  return gain == 0 || (affordable && card_pays_off(workload, host, kBestCard, state, gain));
}

bool newton_pays_off(const Shape& shape, Index rows, const Host& host, const cuda::Card& card) {
  // The host's flop fall with the square of the density, so the card then does at most three times as many.
  constexpr double kLeastDensity = 0.6;
  // A step takes five round trips, which must be lost in what it saves.
  constexpr double kLeastSeconds = 1000 * kRoundTripSeconds;
  const auto size = static_cast<double>(rows), columns = static_cast<double>(shape.columns);
  const double density = static_cast<double>(shape.cells) / (static_cast<double>(shape.rows) * columns);
  const double forming = size * size * columns, factoring = size * size * size / 3;
  const double host_seconds = (forming / host.cores + factoring) / kCoreFlopPerSecond;
  const double card_seconds = (forming + factoring) / (kShareOfFlop * card.flop_per_second);
  const bool fits = 3 * size * size * sizeof(double) < static_cast<double>(card.memory_bytes);
  return fits && density >= kLeastDensity && host_seconds > kLeastSeconds + kRequiredGain * card_seconds;
}

}  // namespace pirp
