// A channel in pieces of consecutive rows. Every pass is a sum, or a list, over the pieces.
#pragma once

#include "common/backend.hpp"

namespace pirp {

/// Adds one piece's mixture to the total, without its floor.
void add_part(Mixture& total, std::span<const double> mass, const Shape& shape);
/// Makes a mixture of what the pieces added up to, under weights with this sum.
void finish_parts(Mixture& mixture, double weight, const Shape& shape);

/// Scores and updates every row, and adds their next weights' mixture to `next`, in parts.
using SweepInParts = std::function<void(std::span<RowAscent>, const Mixture&, SweepTotals&, Mixture& next)>;
/// Channel::ascend(), which a stop within a sweep leaves at the last whole one.
void ascend_in_parts(Channel& channel, std::span<double> weights, Ascent& ascent,
                     const std::function<bool()>& go_on, const SweepInParts& sweep);

class PiecewiseChannel : public Channel {
 public:
  [[nodiscard]] const Shape& shape() const final { return shape_; }

  void mix(std::span<const double> weights, Mixture& into) final;
  void score(const Mixture& mixture, std::span<double> into) final;
  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) final;
  /// A piece's first or last row may pass for a peak, which does no harm.
  Scan scan(const Mixture& mixture, std::span<const double> prices, double level) final;
  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) final;

 protected:
  /// A piece, the number of its first row, and how many it has.
  using Visit = std::function<void(Channel& piece, Index first, std::size_t count)>;

  explicit PiecewiseChannel(const Shape& shape);
  virtual void for_pieces(const Visit& visit) = 0;

 private:
  void add_mix(Channel& piece, std::span<const double> weights, Mixture& total);

  Shape shape_;
  Mixture part_;
};

/// The rows of `first` and then those of `second`, which may lie on different back ends.
std::unique_ptr<Channel> joined(std::unique_ptr<Channel> first, std::unique_ptr<Channel> second);

}  // namespace pirp
