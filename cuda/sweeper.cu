#include <chrono>

#include "cuda/fused_route.cuh"
#include "cuda/split_route.cuh"
#include "cuda/sweeper.hpp"

namespace pirp::cuda {
namespace {

std::unique_ptr<Route> choose_route(Context& context, const Rows& rows) {
  if (auto fused = FusedRoute::plan(context, rows)) return fused;
  return std::make_unique<SplitRoute>(context, rows);
}

/// Starts each row from the weight in `per_row`.
void start_rows(Context& context, const Pass& pass) {
  for_each(context, pass.rows.count,
           [=] __device__(Index row) { pass.state(row, 0) = RowAscent::of(pass.per_row[row]); });
}

/// Leaves in `per_row` the prior that the last sweep scored.
void write_prior(Context& context, const Pass& pass) {
  for_each(context, pass.rows.count,
           [=] __device__(Index row) { pass.per_row[row] = exp(pass.state(row, 0).scored); });
}

/// Takes the sweep's bounds, which is what decides whether the kernels queued after it do anything.
void finish_sweep(Context& context, const Buffer<SweepTotals>& parts, Climb* climb) {
  const SweepTotals* totals = parts.data();
  const Index count = parts.size();
  for_each_team(context, 1, team_threads(8 * count), [=] __device__(const BlockTeam& team, Index) {
    if (climb->ascent.finished()) return;
    SweepTotals sum;
    for (Index k = thread_index(); k < count; k += block_threads()) sum.add(totals[k]);
    sum = sum_totals(team, sum);
    if (thread_index() > 0) return;
    climb->ascent.finish_sweep(sum);
    climb->next_total = sum.next_total;
  });
}

/// Writes the peaks in order. Returns each row's place among them, and then their count.
Buffer<Index> list_peaks(Context& context, const Buffer<double>& row_scores, double level, Peak* into) {
  const Index rows = row_scores.size();
  const double* scores = row_scores.data();
  Buffer<Index> offsets = offsets_of(
      context, rows, [=] __device__(Index row) { return is_peak(scores, rows, row, level) ? 1 : 0; });
  const Index* places = offsets.data();
  for_each(context, rows, [=] __device__(Index row) {
    if (places[row + 1] > places[row]) into[places[row]] = {row, scores[row]};
  });
  return offsets;
}

}  // namespace

Sweeper::Sweeper(Context& context, const Rows& rows)
    : context_(context),
      rows_(rows),
      route_(choose_route(context, rows)),
      per_row_(context, rows.shape.rows),
      masses_(context, rows.shape.columns),
      logs_(context, rows.shape.columns),
      totals_(context, route_->total_count()) {}

Sweeper::~Sweeper() = default;

Pass Sweeper::mixing_pass() const {
  return {Pass::kMix, rows_.view(), rows_.entropies.data(), logs_.data(), per_row_.data(), totals_.data()};
}

void Sweeper::queue_mix(std::span<const double> weights) {
  per_row_.upload(weights);
  route_->run(mixing_pass());
  route_->collect(mixing_pass(), masses_.data(), logs_.data());
}

void Sweeper::queue_score(const Mixture& mixture, const double* prices) {
  logs_.upload(mixture.log);
  Pass pass = mixing_pass();
  pass.job = Pass::kScore;
  pass.prices = prices;
  route_->run(pass);
}

void Sweeper::mix(std::span<const double> weights, Mixture& into) {
  queue_mix(weights);
  into.mass.resize(masses_.size());
  into.log.resize(logs_.size());
  context_.download({masses_.part(into.mass), logs_.part(into.log)});
}

void Sweeper::score(const Mixture& mixture, std::span<double> into) {
  queue_score(mixture, nullptr);
  per_row_.download(into.first(per_row_.size()));
}

/// A row's score, with no entropy, is minus its product with the logs. The mixed vector stays on the card.
void Sweeper::multiply(const Buffer<double>& masses, const Buffer<double>& zeros,
                       std::span<const double> vector, std::span<double> into) {
  queue_mix(vector);
  const double *mixed = masses_.data(), *mass = masses.data();
  double* logs = logs_.data();
  const Index outputs = rows_.shape.outputs;
  for_each(context_, masses.size(), [=] __device__(Index y) {
    logs[y] = -column_sign(y, outputs) * (mixed[y] - floored(0, y, outputs)) / mass[y];
  });
  Pass pass = mixing_pass();
  pass.job = Pass::kScore;
  pass.entropies = zeros.data();
  route_->run(pass);
  per_row_.download(into);
}

void Sweeper::diagonal(const Buffer<double>& masses, std::span<double> into) {
  const RowsView view = rows_.view();
  const Spread spread = rows_.spread();
  const double* mass = masses.data();
  double* sums = per_row_.data();
  for_each_team(context_, view.count, spread.threads, [=] __device__(const BlockTeam& team, Index row) {
    double mine = 0;
    spread.for_each_cell(view[row], thread_index(), [&](int y, double cell) {
      if (cell != 0) mine += column_sign(y, view.outputs) * cell * cell / mass[y];
    });
    const double sum = team.sum(mine);
    if (thread_index() == 0) sums[row] = sum;
  });
  per_row_.download(into);
}

Scan Sweeper::scan(const Mixture& mixture, std::span<const double> prices, double level) {
  const Buffer<double> device_prices(context_, prices);
  queue_score(mixture, device_prices.data());
  // No two peaks are neighbours. The first ones come down with their count, which saves a second trip.
  constexpr Index kUsualPeaks = 4096;
  const Buffer<Peak> peaks(context_, divide_up(per_row_.size(), 2));
  Scan found{.peaks = std::vector<Peak>(smaller(kUsualPeaks, peaks.size()))};
  const Index brought = std::ssize(found.peaks);
  context_.fill_bytes(peaks.data(), 0, brought * static_cast<Index>(sizeof(Peak)));
  const Buffer<Index> places = list_peaks(context_, per_row_, level, peaks.data());

  Index count = 0;
  std::vector<SweepTotals> totals(totals_.size());
  context_.download(
      {places.part({&count, 1}, per_row_.size()), totals_.part(totals), peaks.part(found.peaks)});
  if (count < 0 || count > peaks.size()) throw BackendError("it gave more peaks than there can be");
  found.peaks.resize(count);
  if (count > brought) peaks.download(std::span(found.peaks).subspan(brought), brought);
  for (const SweepTotals& part : totals) found.upper = larger(found.upper, part.upper);
  return found;
}

void Sweeper::ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kBurstTime = std::chrono::milliseconds(4);
  const Climb start{ascent, 1};
  const Buffer<Climb> climb(context_, std::span(&start, 1));
  const Buffer<RowAscent> states(context_, 2 * rows_.shape.rows);
  Pass pass = mixing_pass();
  pass.job = Pass::kAscend;
  pass.climb = climb.data();
  pass.states = states.data();
  queue_mix(weights);
  start_rows(context_, pass);

  // The host looks in between bursts of sweeps, which grow until they take a few milliseconds.
  Index burst = 1;
  do {
    const Clock::time_point began = Clock::now();
    for (Index k = 0; k < smaller(burst, ascent.sweep_limit - ascent.sweeps); ++k) {
      route_->run(pass);
      finish_sweep(context_, totals_, climb.data());
      route_->collect(pass, masses_.data(), logs_.data());
    }
    ascent = climb.download_last().ascent;
    if (Clock::now() - began < kBurstTime && !ascent.watched) burst *= 2;
  } while (!ascent.finished() && go_on());
  write_prior(context_, pass);
  per_row_.download(weights);
}

}  // namespace pirp::cuda
