// What a solver may ask of a back end. The calls are coarse, so kernels can fuse and the matrix stays put.
// Spans are host memory. certificate.hpp defines the columns, h and R.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/ascent.hpp"
#include "common/band.hpp"
#include "common/channel_program.hpp"
#include "common/sum_program.hpp"

namespace pirp {

class DataSets;
struct DrawRequest;

struct Shape {
  Index rows = 0;
  Index outputs = 0;
  Index columns = 0;       ///< The outputs, and then the groups if there are several.
  Index cells = 0;         ///< What a sweep visits.
  Index bytes = 0;         ///< What the back end holds.
  Index band = INT32_MAX;  ///< Rows further apart share no column, as far as the back end makes use of that.
  double largest_entropy = 0;  ///< max |h|.
  double worst_sum = 0;        ///< Of an uploaded matrix: max |row sum - 1| before rescaling.
  bool in_one_piece = true;    ///< Only then can a card form K.
  bool scattered = false;      ///< A row is a few lone cells.
};

/// Shape::band is measured only where it can matter: groups tie all rows together.
inline bool has_band_measured(const Shape& shape) {
  return shape.rows >= 1000 && shape.columns == shape.outputs;
}

/// A prior's mixture of the rows, one entry per column.
struct Mixture {
  std::vector<double> mass;  ///< floored()
  std::vector<double> log;   ///< column_sign() * log(mass)
};

struct Peak {
  Index row;
  double score;
};

/// A peak is a row above `level`, above the row before it, and not below the row after it.
PIRP_HD inline bool is_peak(const double* scores, Index rows, Index row, double level) {
  const double here = scores[row];
  return here > level && (row == 0 || here > scores[row - 1]) && (row + 1 == rows || here >= scores[row + 1]);
}

struct Scan {
  double upper = -kInfinity;  ///< The highest score.
  std::vector<Peak> peaks;    ///< In row order.

  /// Channel::scan, from scores that are on the host already.
  static Scan of(std::span<double> scores, std::span<const double> prices, double level) {
    for (std::size_t i = 0; i < prices.size(); ++i) scores[i] -= prices[i];
    Scan found;
    for (Index i = 0, n = std::ssize(scores); i < n; ++i) {
      found.upper = larger(found.upper, scores[i]);
      if (is_peak(scores.data(), n, i, level)) found.peaks.push_back({i, scores[i]});
    }
    return found;
  }
};

/// Minus the Hessian of the information, K[i][j] = sum over columns of sign * P[i] * P[j] / mass.
class Hessian {
 public:
  virtual ~Hessian() = default;
  /// Factors K + diag(shift), keeping K. False if that is not positive definite.
  virtual bool factor(std::span<const double> shift) = 0;
  /// Overwrites each of the consecutive vectors in `sides` with its solution.
  virtual void solve(std::span<double> sides) = 0;
  virtual void diagonal(std::span<double> into) = 0;
  /// K on the host. Its band is as narrow as the back end cares to make it.
  virtual const BandMatrix& entries() = 0;
};

/// K where it is not formed. A product with it costs one sweep.
class HessianOperator {
 public:
  virtual ~HessianOperator() = default;
  virtual void multiply(std::span<const double> vector, std::span<double> into) = 0;
  virtual void diagonal(std::span<double> into) = 0;
};

class Channel {
 public:
  virtual ~Channel() = default;
  [[nodiscard]] virtual const Shape& shape() const = 0;

  /// Mixes the rows. Those without weight cost nothing.
  virtual void mix(std::span<const double> weights, Mixture& into) = 0;
  /// R of every row. The mixture may come from other rows with the same columns.
  virtual void score(const Mixture& mixture, std::span<double> into) = 0;
  /// R of every row under each mixture in turn: a matrix product, which reads the rows only once.
  virtual void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) = 0;
  /// Scores every row, less its price if there are any, and finds the peaks above `level`.
  virtual Scan scan(const Mixture& mixture, std::span<const double> prices, double level) {
    std::vector<double> scores(shape().rows);
    score(mixture, scores);
    return Scan::of(scores, prices, level);
  }
  /// Sweeps from `weights`, with a fresh `ascent`, until it has finished or `go_on` says no, which is asked
  /// after the first sweep and then at least every few milliseconds or every sweep.
  /// Leaves in `weights` the prior that the bounds belong to.
  virtual void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) = 0;

  /// Some rows, in the order given. The result may share this channel's storage, and keeps it alive.
  virtual std::unique_ptr<Channel> select(std::span<const Index> rows) = 0;
  /// The same rows, which the host makes for itself if a card holds this channel (solvers/offloaded.hpp).
  virtual std::unique_ptr<Channel> select_on_host(std::span<const Index> rows) { return select(rows); }
  /// The same rows, wherever K is best formed from them.
  virtual std::unique_ptr<Channel> select_for_newton(std::span<const Index> rows) { return select(rows); }
  /// A card computes its numbers, so they count only once the host has checked them (solvers/audit.hpp).
  [[nodiscard]] virtual bool needs_audit() const { return false; }

  virtual std::unique_ptr<Hessian> hessian(const Mixture& mixture) = 0;
  /// K without the rows' tails, if that is faster. Only its eigenvalues below about `negligible` suffer.
  virtual std::unique_ptr<Hessian> rough_hessian(const Mixture& mixture, double /*negligible*/) {
    return hessian(mixture);
  }
  /// It reads this channel, which must outlive it. Null where the rows are not stored in one piece.
  virtual std::unique_ptr<HessianOperator> hessian_operator(const Mixture& /*mixture*/) { return nullptr; }
  /// Bhattacharyya's sum over outputs of sqrt(P[i] P[j]), for each pair of rows.
  virtual std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) = 0;
  /// Writes out the outputs of `count` rows, zeros included, row-major.
  virtual void read(Index first, Index count, std::span<double> into) = 0;
};

/// The rows of a channel at any parameter values.
using Family = std::function<std::unique_ptr<Channel>(const Table& points)>;

/// Two laws with this Bhattacharyya affinity are this many standard errors apart, were they normal.
inline double standard_errors(double affinity) { return std::sqrt(larger(0.0, -8 * std::log(affinity))); }

/// A row with a negative or non-finite cell, or with no mass. `row` is the first such.
struct InvalidRow : std::exception {
  Index row;
  explicit InvalidRow(Index row) : row(row) {}
  [[nodiscard]] const char* what() const noexcept override { return "a row is not a probability law"; }
};

struct CardFull : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override { return "its memory is full"; }
};

/// Each column's group, numbered from 0 without gaps. Empty: one group.
using Groups = std::span<const std::int32_t>;

/// The most rows and columns of a channel that is solved whole, by one thread or one block.
inline constexpr Index kSmallRows = 96, kSmallColumns = 256;

/// What solve_small found for one channel.
struct SmallSolution {
  double lower = 0, upper = 0;
  double worst_sum = 0;  ///< As in Shape, and infinite if a row is invalid.
  double largest_entropy = 0;
  std::int32_t sweeps = 0, newton_steps = 0;
  bool converged = false;
};

/// Any call that allocates throws std::bad_alloc when the back end's memory runs out, which on a card is
/// CardFull. Any call to a card may throw BackendError.
class Backend {
 public:
  virtual ~Backend() = default;
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Index free_bytes() const = 0;

  /// The listed rows of a matrix, or all if none are listed, each rescaled to sum to 1.
  /// The channel may go on reading the matrix's numbers. Throws InvalidRow, counting within the list.
  virtual std::unique_ptr<Channel> upload(const MatrixView& matrix, Groups groups,
                                          std::span<const Index> rows) = 0;
  /// One row per point. Throws InvalidRow.
  virtual std::unique_ptr<Channel> build(const ChannelProgram& program, const Table& points) = 0;
  /// Copies what it needs of the request.
  virtual std::unique_ptr<DataSets> draw(const DrawRequest& request) = 0;
  /// For each law of one draw in `masses`, writes the law of the sum on the program's cells.
  virtual void convolve(const SumProgram& program, std::span<const double> masses,
                        std::span<double> into) = 0;
  /// Runs solve_whole() on each of many small, dense, ungrouped channels, whose shapes may differ.
  /// `weights` takes their priors, one after another. About ten times a second it tells `go_on` how many are
  /// done, and on a no it leaves the solutions of those that it has not begun as they are.
  virtual void solve_small(std::span<const MatrixView> channels, double tolerance,
                           std::span<SmallSolution> solutions, std::span<double> weights,
                           const std::function<bool(Index done)>& go_on) = 0;
};

}  // namespace pirp
