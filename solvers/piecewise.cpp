#include "solvers/piecewise.hpp"

#include <algorithm>

#include "common/invariant.hpp"
#include "common/run_context.hpp"

namespace pirp {

void add_part(Mixture& total, std::span<const double> mass, const Shape& shape) {
  for (Index y = 0; y < shape.columns; ++y) total.mass[y] += mass[y] - floored(0, y, shape.outputs);
}

void finish_parts(Mixture& mixture, double weight, const Shape& shape) {
  mixture.log.resize(shape.columns);
  for (Index y = 0; y < shape.columns; ++y) {
    mixture.mass[y] = floored(mixture.mass[y] / weight, y, shape.outputs);
    mixture.log[y] = column_sign(y, shape.outputs) * std::log(mixture.mass[y]);
  }
}

void ascend_in_parts(Channel& channel, std::span<double> weights, Ascent& ascent,
                     const std::function<bool()>& go_on, const SweepInParts& sweep) {
  std::vector<RowAscent> states(weights.size());
  std::transform(weights.begin(), weights.end(), states.begin(), RowAscent::of);
  Mixture mixture, next;
  channel.mix(weights, mixture);
  do {
    SweepTotals totals;
    next.mass.assign(channel.shape().columns, 0);
    try {
      sweep(states, mixture, totals, next);
    } catch (const Stopped&) {
      if (ascent.sweeps == 0) throw;
      return;
    }
    ascent.finish_sweep(totals);
    for (std::size_t i = 0; i < states.size(); ++i) weights[i] = std::exp(states[i].scored);
    finish_parts(next, totals.next_total, channel.shape());
    std::swap(mixture, next);
  } while (!ascent.finished() && go_on());
}

PiecewiseChannel::PiecewiseChannel(const Shape& shape) : shape_(shape) { shape_.in_one_piece = false; }

void PiecewiseChannel::mix(std::span<const double> weights, Mixture& into) {
  into.mass.assign(shape_.columns, 0);
  for_pieces([&](Channel& piece, Index first, std::size_t count) {
    add_mix(piece, weights.subspan(first, count), into);
  });
  finish_parts(into, 1, shape_);
}

void PiecewiseChannel::score(const Mixture& mixture, std::span<double> into) {
  for_pieces([&](Channel& piece, Index first, std::size_t count) {
    piece.score(mixture, into.subspan(first, count));
  });
}

void PiecewiseChannel::score_each(std::span<const Mixture* const> mixtures, std::span<double> into) {
  for_pieces([&](Channel& piece, Index first, std::size_t count) {
    std::vector<double> scores(mixtures.size() * count);
    piece.score_each(mixtures, scores);
    for (std::size_t k = 0; k < mixtures.size(); ++k)
      std::copy_n(&scores[k * count], count, &into[k * shape_.rows + first]);
  });
}

Scan PiecewiseChannel::scan(const Mixture& mixture, std::span<const double> prices, double level) {
  Scan all;
  for_pieces([&](Channel& piece, Index first, std::size_t count) {
    const Scan part = piece.scan(mixture, prices.empty() ? prices : prices.subspan(first, count), level);
    all.upper = larger(all.upper, part.upper);
    for (const Peak& peak : part.peaks) all.peaks.push_back({first + peak.row, peak.score});
  });
  return all;
}

void PiecewiseChannel::ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) {
  ascend_in_parts(
      *this, weights, ascent, go_on,
      [&](std::span<RowAscent> states, const Mixture& mixture, SweepTotals& totals, Mixture& next) {
        for_pieces([&](Channel& piece, Index first, std::size_t count) {
          std::vector<double> values(count);
          piece.score(mixture, values);
          for (std::size_t i = 0; i < count; ++i)
            values[i] = ascent.update(states[first + i], values[i], totals);
          add_mix(piece, values, next);
        });
      });
}

void PiecewiseChannel::add_mix(Channel& piece, std::span<const double> weights, Mixture& total) {
  piece.mix(weights, part_);
  add_part(total, part_.mass, shape_);
}

namespace {

Shape joined_shape(Shape first, const Shape& second) {
  first.rows += second.rows;
  first.cells += second.cells;
  first.bytes += second.bytes;
  first.band = Shape{}.band;
  first.largest_entropy = larger(first.largest_entropy, second.largest_entropy);
  first.worst_sum = larger(first.worst_sum, second.worst_sum);
  return first;
}

class JoinedChannel final : public PiecewiseChannel {
 public:
  JoinedChannel(std::unique_ptr<Channel> first, std::unique_ptr<Channel> second)
      : PiecewiseChannel(joined_shape(first->shape(), second->shape())),
        border_(first->shape().rows),
        first_(std::move(first)),
        second_(std::move(second)) {}

  /// Joins the stretches of the list that lie on one side. A sorted list has at most two.
  std::unique_ptr<Channel> select(std::span<const Index> rows) override {
    const bool in_first = rows.front() < border_;
    std::vector<Index> stretch;
    for (std::size_t k = 0; k < rows.size() && (rows[k] < border_) == in_first; ++k)
      stretch.push_back(in_first ? rows[k] : rows[k] - border_);
    std::unique_ptr<Channel> some = (in_first ? first_ : second_)->select(stretch);
    if (stretch.size() == rows.size()) return some;
    return joined(std::move(some), select(rows.subspan(stretch.size())));
  }

  std::unique_ptr<Hessian> hessian(const Mixture& /*mixture*/) override {
    invariant(false, "rows on two back ends go to the host before K is formed");
    return nullptr;
  }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<double> found, a(shape().outputs), b(shape().outputs);
    for (const auto& [one, other] : pairs) {
      read(one, 1, a);
      read(other, 1, b);
      double& sum = found.emplace_back(0);
      for (std::size_t y = 0; y < a.size(); ++y) sum += std::sqrt(a[y] * b[y]);
    }
    return found;
  }

  void read(Index first, Index count, std::span<double> into) override {
    const Index before = std::clamp<Index>(border_ - first, 0, count);
    if (before > 0) first_->read(first, before, into);
    if (before < count)
      second_->read(first + before - border_, count - before, into.subspan(before * shape().outputs));
  }

 private:
  void for_pieces(const Visit& visit) override {
    visit(*first_, 0, border_);
    visit(*second_, border_, shape().rows - border_);
  }

  Index border_;
  std::unique_ptr<Channel> first_, second_;
};

}  // namespace

std::unique_ptr<Channel> joined(std::unique_ptr<Channel> first, std::unique_ptr<Channel> second) {
  return std::make_unique<JoinedChannel>(std::move(first), std::move(second));
}

}  // namespace pirp
