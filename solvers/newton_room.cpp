#include "solvers/newton_room.hpp"

#include "common/backend_pool.hpp"
#include "solvers/blockwise_hessian.hpp"

namespace pirp {
namespace {

/// K gets this much under any budget. Sweeps alone would take hours where it takes seconds.
constexpr Index kLeastForK = 4 << 20;
/// A copy of the rows gets an eighth of the least budget. Smaller tiles would hold too few rows.
constexpr Index kLeastForCopy = 128 << 10;
/// K and its factor are triangles, and may each be held as a square.
constexpr Index kBytesPerEntry = 2 * sizeof(double);
constexpr Index kBytesPerCell = sizeof(double);

Index half_of_room(const Shape& shape, const RunContext& context) {
  if (context.backends == nullptr) return INT64_MAX;
  const Index budget = context.backends->memory_budget(context.backends->host());
  // open_channel() leaves a quarter. Tiles and the rows selected from them take up to half.
  const Index taken = shape.in_one_piece ? smaller(budget / 4 * 3, shape.bytes + budget / 4) : budget / 2;
  return (budget - taken) / 2;
}

Index entries_of(const Shape& shape, Index rows) {
  constexpr Index kPadding = 16;  // A band is stored in whole chunks.
  return rows * smaller(rows, 2 * shape.band + kPadding);
}

bool has_room_for(Index entries, const Shape& shape, const RunContext& context) {
  return entries <= kLeastForK / kBytesPerEntry || entries <= half_of_room(shape, context) / kBytesPerEntry;
}

constexpr Index kMostEntries = kLargestWorkingSet * kLargestWorkingSet;

}  // namespace

bool newton_fits(const Shape& shape, Index rows, const RunContext& context) {
  const Index entries = entries_of(shape, rows);
  return entries <= kMostEntries && has_room_for(entries, shape, context);
}

bool newton_fits(Channel& channel, std::span<const Index> rows, const RunContext& context) {
  Shape shape = channel.shape();
  const Index count = std::ssize(rows);
  if (newton_fits(shape, count, context)) return true;
  if (entries_of(shape, count) > kMostEntries) return false;
  shape.rows = count;
  const RowLoader load =
      loader_of(rows, [&](std::span<const Index> list) { return channel.select_on_host(list); });
  constexpr Index kBlockRows = 16;  // Few, so that the blocks add little to the band.
  return has_room_for(count * blockwise_band(shape, load, kBlockRows), channel.shape(), context);
}

/// Some 20 factorisations and 5 Hessians, at 5 times the speed of a pass that memory limits.
double newton_cost_in_steps(const Shape& shape, double support) {
  const double width = static_cast<double>(shape.cells) / static_cast<double>(shape.rows);
  const double band = smaller(support, 2.0 * static_cast<double>(shape.band));
  return (20 * band * band / 6 + 5 * band * width / 2) / (5 * (2 * width + 100)) + 50;
}

std::unique_ptr<Channel> rows_for_newton(Channel& channel, std::span<const Index> rows,
                                         const RunContext& context) {
  std::unique_ptr<Channel> some = channel.select_for_newton(rows);
  Shape shape = some->shape();
  // A selection's own band may not have been measured. In their order, it is no wider than the channel's.
  shape.band = smaller(shape.band, channel.shape().band);
  const Index copy = shape.cells * kBytesPerCell;
  if (copy <= kLeastForCopy || !shape.in_one_piece || some->needs_audit()) return some;
  // Where K passes its half, the copy makes up for it.
  const Index half = half_of_room(channel.shape(), context);
  const Index excess = larger<Index>(0, entries_of(shape, shape.rows) * kBytesPerEntry - half);
  const Index room = larger(kLeastForCopy, half - excess);
  if (copy <= room) return some;
  const auto select = [all = std::shared_ptr(std::move(some))](std::span<const Index> list) {
    return all->select(list);
  };
  return tiled(select, shape, larger<Index>(1, room / (copy / shape.rows)), room);
}

}  // namespace pirp
