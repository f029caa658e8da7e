#include "host/cpu/scattered_channel.hpp"

#include <algorithm>
#include <numeric>

#include "host/cpu/sparse_lines.hpp"

namespace pirp::cpu {
namespace {

/// Fewer rows stay in runs, which Newton's method needs, and which are in cache anyway.
constexpr Index kLeastRows = 1024;
/// A selection pays off sooner, since its lines are only copied.
constexpr Index kLeastSelected = 128;

class ScatteredHessian final : public HessianOperator {
 public:
  ScatteredHessian(const SparseLines& rows, const SparseLines& columns, std::vector<double> curvatures,
                   int threads)
      : rows_(rows),
        columns_(columns),
        threads_(threads),
        curvatures_(std::move(curvatures)),
        mixed_(curvatures_.size()) {}

  void multiply(std::span<const double> vector, std::span<double> into) override {
    double* mixed = mixed_.data();
    columns_.sum_each(
        threads_, [=](Index row, double cell) { return cell * vector[row]; },
        [&](Index column, double sum) { mixed[column] = sum * curvatures_[column]; });
    rows_.sum_each(
        threads_, [=](Index column, double cell) { return cell * mixed[column]; },
        [=](Index row, double sum) { into[row] = sum; });
  }

  void diagonal(std::span<double> into) override {
    rows_.sum_each(
        threads_, [&](Index column, double cell) { return cell * cell * curvatures_[column]; },
        [=](Index row, double sum) { into[row] = sum; });
  }

 private:
  const SparseLines &rows_, &columns_;
  int threads_;
  std::vector<double> curvatures_, mixed_;
};

class ScatteredChannel final : public Channel {
 public:
  ScatteredChannel(const Kernels& simd, int threads, const GracePeriod& grace, const Shape& shape,
                   SparseLines rows, std::vector<double> entropies)
      : simd_(simd),
        threads_(threads),
        grace_(grace),
        shape_(shape),
        rows_(std::move(rows)),
        columns_(rows_.transposed(shape.columns)),
        entropies_(std::move(entropies)) {
    shape_.rows = rows_.size();
    shape_.cells = rows_.cells();
    shape_.bytes = rows_.bytes() + columns_.bytes() + shape_.rows * Index{sizeof(double)};
    shape_.scattered = true;
    for (const double entropy : entropies_)
      shape_.largest_entropy = larger(shape_.largest_entropy, std::abs(entropy));
    measure_band(shape_, [&](Index row) {
      return std::pair(rows_[row].places.front(), rows_[row].places.back() + 1);
    });
  }

  [[nodiscard]] const Shape& shape() const override { return shape_; }

  void mix(std::span<const double> weights, Mixture& into) override { mix(weights, 1, into); }

  void score(const Mixture& mixture, std::span<double> into) override {
    rows_.sum_each(
        threads_, [logs = mixture.log.data()](Index column, double cell) { return cell * logs[column]; },
        [&](Index row, double sum) { into[row] = entropies_[row] - sum; });
  }

  void score_each(std::span<const Mixture* const> mixtures, std::span<double> into) override {
    for (std::size_t k = 0; k < mixtures.size(); ++k) score(*mixtures[k], into.subspan(k * shape_.rows));
  }

  void ascend(std::span<double> weights, Ascent& ascent, const std::function<bool()>& go_on) override {
    std::vector<double> values(weights.size());
    ascend_by(*this, weights, ascent, go_on, [&](std::vector<RowAscent>& states, Mixture& mixture) {
      score(mixture, values);
      std::vector<SweepTotals> totals(parts_for(kCellsPerUpdate * shape_.rows, threads_));
      in_parts(shape_.rows, static_cast<int>(totals.size()), [&](int part, Index first, Index last) {
        SweepTotals mine;
        for (Index i = first; i < last; ++i) values[i] = ascent.update(states[i], values[i], mine);
        totals[part] = mine;
      });
      for (std::size_t part = 1; part < totals.size(); ++part) totals[0].add(totals[part]);
      ascent.finish_sweep(totals[0]);
      mix(values, 1 / totals[0].next_total, mixture);
    });
  }

  std::unique_ptr<Channel> select(std::span<const Index> chosen) override {
    if (std::ssize(chosen) < kLeastSelected) return select_for_newton(chosen);
    std::vector<std::int32_t> lengths(chosen.size());
    std::ranges::transform(chosen, lengths.begin(), [&](Index row) { return rows_[row].cells.size(); });
    SparseLines some;
    some.extend(lengths);
    std::vector<double> entropies(chosen.size());
    for (Index k = 0; k < some.size(); ++k) {
      std::ranges::copy(rows_[chosen[k]].places, some[k].places.begin());
      std::ranges::copy(rows_[chosen[k]].cells, some[k].cells.begin());
      entropies[k] = entropies_[chosen[k]];
    }
    const Shape shape{.outputs = shape_.outputs, .columns = shape_.columns};
    return std::make_unique<ScatteredChannel>(simd_, threads_, grace_, shape, std::move(some),
                                              std::move(entropies));
  }

  std::unique_ptr<Channel> select_for_newton(std::span<const Index> chosen) override {
    return as_runs(std::ssize(chosen), [&](Index k) { return chosen[k]; });
  }

  std::unique_ptr<Hessian> hessian(const Mixture& mixture) override {
    return as_runs(shape_.rows, std::identity())->hessian(mixture);
  }

  std::unique_ptr<HessianOperator> hessian_operator(const Mixture& mixture) override {
    return std::make_unique<ScatteredHessian>(rows_, columns_, column_curvatures(shape_, mixture), threads_);
  }

  std::vector<double> affinities(std::span<const std::pair<Index, Index>> pairs) override {
    std::vector<std::pair<Index, Index>> local(pairs.size());
    for (Index k = 0; k < std::ssize(pairs); ++k) local[k] = {2 * k, 2 * k + 1};
    const auto row_of = [&](Index k) { return k % 2 == 0 ? pairs[k / 2].first : pairs[k / 2].second; };
    return as_runs(2 * std::ssize(pairs), row_of)->affinities(local);
  }

  void read(Index first, Index count, std::span<double> into) override {
    as_runs(count, [&](Index k) { return first + k; })->read(0, count, into);
  }

 private:
  /// What a row's two exponentials cost.
  static constexpr Index kCellsPerUpdate = 16;

  void mix(std::span<const double> weights, double scale, Mixture& into) {
    into.mass.resize(shape_.columns);
    columns_.sum_each(
        threads_, [=](Index row, double cell) { return cell * weights[row]; },
        [&](Index column, double sum) { into.mass[column] = scale * sum; });
    finish_mixture(simd_, shape_, into);
  }

  std::unique_ptr<Channel> as_runs(Index count, const std::function<Index(Index)>& row_of) {
    const auto add = [&](Index first, Index last, Rows& into) {
      for (Index k = first; k < last; ++k) {
        const SparseLines::Line row = rows_[row_of(k)];
        double* cells = into.take(std::ssize(row.cells));
        std::ranges::copy(row.cells, cells);
        for (const std::int32_t column : row.places) into.runs.push_back({cells++, 1, column, 1});
        into.end_row(entropies_[row_of(k)]);
      }
    };
    return make_channel(simd_, threads_, grace_, count, shape_.outputs, shape_.columns - shape_.outputs,
                        count * shape_.cells / shape_.rows, add);
  }

  const Kernels& simd_;
  int threads_;
  const GracePeriod& grace_;
  Shape shape_;
  SparseLines rows_, columns_;
  std::vector<double> entropies_;
};

}  // namespace

bool is_scattered(const MatrixView& matrix, std::span<const Index> list) {
  constexpr Index kSampledRows = 16;
  // Runs are the faster where one cell in this many is filled, or where this many lie together.
  constexpr Index kSparsity = 8, kShortRun = 4;
  const Index count = list.empty() ? matrix.rows : std::ssize(list);
  if (count < kLeastRows || count > INT32_MAX) return false;
  Index filled = 0, stretches = 0, spanned = 0;
  for (Index k = 0; k < kSampledRows; ++k) {
    const Index at = (k * count + k * k * count / kSampledRows / 2) / kSampledRows % count;
    const Index row = list.empty() ? at : list[at];
    const Index start = matrix.sparse() ? matrix.row_starts[row] : row * matrix.columns;
    const Index end = matrix.sparse() ? matrix.row_starts[row + 1] : start + matrix.columns;
    Index last = -1;
    for (Index cell = start; cell < end; ++cell) {
      if (matrix.values[cell] == 0) continue;
      const Index column = matrix.sparse() ? matrix.column_of[cell] : cell - start;
      ++filled;
      stretches += last < 0 || column > last + 1;
      spanned += last < 0 ? 1 : column - last;
      last = column;
    }
    if (kSparsity * filled > kSampledRows * matrix.columns) return false;
  }
  return kSparsity * filled < spanned && filled < kShortRun * stretches;
}

std::unique_ptr<Channel> make_scattered_channel(const Kernels& simd, int threads, const GracePeriod& grace,
                                                Index count, Index outputs, Index groups,
                                                const RowAdder& add) {
  SparseLines lines;
  std::vector<double> entropies;
  std::vector<std::int32_t> lengths;
  Rows block;
  double worst_sum = 0;
  for (Index first = 0; first < count; first += SparseLines::kBlock) {
    block.reset(outputs, groups);
    add(first, smaller(count, first + SparseLines::kBlock), block);
    lengths.assign(block.shape.rows, 0);
    for (Index i = 0; i < block.shape.rows; ++i)
      for_each_cell(block.table()[i], [&](Index, double) { ++lengths[i]; });
    lines.extend(lengths);
    // Pages that are reserved and never written cost nothing.
    if (first == 0) lines.reserve(lines.cells() * count / block.shape.rows * 3 / 2);
    for (Index i = 0; i < block.shape.rows; ++i) {
      const SparseLines::Line line = lines[first + i];
      std::size_t next = 0;
      for_each_cell(block.table()[i], [&](std::int32_t column, double cell) {
        line.places[next] = column;
        line.cells[next++] = cell;
      });
    }
    entropies.insert(entropies.end(), block.entropies.begin(), block.entropies.end());
    worst_sum = larger(worst_sum, block.shape.worst_sum);
  }
  const Shape shape{.outputs = outputs, .columns = block.shape.columns, .worst_sum = worst_sum};
  return std::make_unique<ScatteredChannel>(simd, threads, grace, shape, std::move(lines),
                                            std::move(entropies));
}

}  // namespace pirp::cpu
