#include "host/asymptotics/stated/information_sum.hpp"

#include <Eigen/Jacobi>
#include <algorithm>

#include "host/numerics/matrices.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

using simd::Chunk;
using simd::kBlock;

/// With its diagonal scaled to 1, a sum of products that is no worse than this keeps nine digits of its
/// determinant. Products below the second figure may have underflowed.
constexpr double kLeastReciprocalCondition = 1e-7, kLeastDiagonal = 1e-250;

/// Up to so many entries in all of the outer products, packing them for the kernels takes longer than they
/// do.
constexpr Index kFewProducts = 64;

constexpr int kChunksInBlock = kBlock / Chunk::kColumns;

/// `count` values from row `first` on, side by side.
const double* contiguous(const expr::ArrayView& view, Index first, Index count, std::span<double> spare) {
  if (view.row_step == 1) return view.values + first;
  for (Index i = 0; i < count; ++i) spare[i] = view(first + i);
  return spare.data();
}

Index entry_of(const ColumnTerm& term, Index row) {
  return term.first + (term.component ? static_cast<Index>((*term.component)(row)) : 0);
}

}  // namespace

InformationSum::InformationSum(Index dimension, bool rotates, const RunContext& context)
    : rotates_(rotates),
      context_(context),
      matrix_(numerics::zeros(dimension, dimension)),
      vector_(dimension) {}

Table InformationSum::root(Index dimension, const Gather& gather, const RunContext& context) {
  InformationSum products(dimension, false, context);
  gather(products);
  std::optional<Table> found = products.cholesky();
  return found ? std::move(*found) : careful_root(dimension, gather, context);
}

Table InformationSum::careful_root(Index dimension, const Gather& gather, const RunContext& context) {
  InformationSum rotations(dimension, true, context);
  gather(rotations);
  return numerics::transposed(rotations.matrix_);
}

std::optional<Table> InformationSum::cholesky() const {
  std::vector<double> lengths(dimension());
  Table scaled = matrix_;
  for (Index i = 0; i < dimension(); ++i) {
    if (matrix_[i][i] < kLeastDiagonal) return {};
    lengths[i] = std::sqrt(matrix_[i][i]);
    for (Index j = 0; j <= i; ++j) {
      if (!std::isfinite(scaled[i][j] /= lengths[i] * lengths[j])) return {};
    }
  }
  std::optional<Table> root = numerics::cholesky(std::move(scaled), kLeastReciprocalCondition);
  for (Index i = 0; root && i < dimension(); ++i) {
    for (double& entry : (*root)[i]) entry *= lengths[i];
  }
  return root;
}

void InformationSum::rotate_in() {
  for (Index k = 0; k < dimension(); ++k) {
    if (vector_[k] == 0) continue;
    const std::span<double> row = matrix_[k];
    Eigen::JacobiRotation<double> turn;
    turn.makeGivens(row[k], vector_[k], &row[k]);
    for (Index j = k + 1; j < dimension(); ++j) {
      const double kept = row[j], added = vector_[j];
      row[j] = turn.c() * kept - turn.s() * added;
      vector_[j] = turn.s() * kept + turn.c() * added;
    }
  }
}

void InformationSum::add(std::span<const double> vector, double scale) {
  for (Index k = 0; k < dimension(); ++k) vector_[k] = scale * vector[k];
  add_vector();
}

void InformationSum::add_vector() {
  if (rotates_) return rotate_in();
  for (Index a = 0; a < dimension(); ++a) {
    for (Index b = 0; b <= a; ++b) matrix_[a][b] += vector_[a] * vector_[b];
  }
}

void InformationSum::add(std::span<const ColumnTerm> terms, Index count, double scale) {
  if (!rotates_ && count * dimension() * dimension() > kFewProducts) {
    std::vector<ColumnTerm> sorted(terms.begin(), terms.end());
    const auto is_dense = [](const ColumnTerm& term) { return !term.component; };
    const std::size_t dense = std::stable_partition(sorted.begin(), sorted.end(), is_dense) - sorted.begin();
    add_products(std::span(sorted).first(dense), count, scale);
    if (dense < terms.size()) add_scattered(sorted, dense, count, scale);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    if (i % kBlock == 0) context_.throw_if_stopped();
    std::ranges::fill(vector_, 0);
    for (const ColumnTerm& term : terms)
      vector_[entry_of(term, i)] += scale * term.factor(i) * term.values(i);
    add_vector();
  }
}

/// A block of rows is packed into panels of four terms, and each pair of panels gives a tile of products.
void InformationSum::add_products(std::span<const ColumnTerm> dense, Index count, double scale) {
  const simd::Kernels& kernels = simd::kernels();
  const Index terms = std::ssize(dense), panels = (terms + Chunk::kRows - 1) / Chunk::kRows;
  const Index stride = smaller(Index{kChunksInBlock}, count / Chunk::kColumns + 1);
  std::vector<Chunk> packed(panels * stride);
  std::array<double, kBlock> factors{}, values{};
  for (Index first = 0; first < count; first += kBlock) {
    context_.throw_if_stopped();
    const auto length = static_cast<std::int32_t>(smaller(count - first, Index{kBlock}));
    if (length < kBlock) std::ranges::fill(packed, Chunk{});
    for (Index a = 0; a < terms; ++a) {
      if (count > simd::kCachedLength && first + 2 * Index{kBlock} <= count && dense[a].values.row_step == 1)
        simd::prefetch_next_block(dense[a].values.values + first);
      kernels.pack({contiguous(dense[a].values, first, length, values), scale, 0, length},
                   contiguous(dense[a].factor, first, length, factors), &packed[a / Chunk::kRows * stride],
                   static_cast<int>(a % Chunk::kRows), 0);
    }
    const auto panel = [&](Index p) {
      return Run{&packed[p * stride].cells[0][0], 1, 0, (length + Chunk::kColumns - 1) / Chunk::kColumns};
    };
    for (Index p = 0; p < panels; ++p) {
      for (Index q = 0; q <= p; ++q) {
        const Run left = panel(p), right = panel(q);
        double tile[Chunk::kRows][Chunk::kRows];
        kernels.tile({&left, &left + 1}, {&right, &right + 1}, tile[0]);
        for (Index a = p * Chunk::kRows; a < smaller(terms, (p + 1) * Chunk::kRows); ++a) {
          for (Index b = q * Chunk::kRows; b < smaller(a + 1, (q + 1) * Chunk::kRows); ++b) {
            const double twice = a != b && dense[a].first == dense[b].first ? 2 : 1;
            add_entry(dense[a].first, dense[b].first, twice * tile[a % Chunk::kRows][b % Chunk::kRows]);
          }
        }
      }
    }
  }
}

/// The products of each term from `dense` on with itself and with all before it.
void InformationSum::add_scattered(std::span<const ColumnTerm> terms, std::size_t dense, Index count,
                                   double scale) {
  for (std::size_t a = dense; a < terms.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      context_.throw_if_stopped();
      const ColumnTerm &left = terms[a], &right = terms[b];
      for (Index i = 0; i < count; ++i) {
        const Index j = entry_of(left, i), k = entry_of(right, i);
        const double product =
            (scale * left.factor(i) * left.values(i)) * (scale * right.factor(i) * right.values(i));
        add_entry(j, k, (a != b && j == k ? 2 : 1) * product);
      }
    }
  }
}

double log_root_determinant(const Table& root) {
  double total = 0;
  for (Index k = 0; k < root.size(); ++k) total += std::log(std::abs(root[k][k]));
  return total;
}

std::optional<Index> first_dependent_column(const Table& root, double share) {
  for (Index k = 0; k < root.size(); ++k) {
    const double length = Eigen::Map<const Eigen::VectorXd>(root[k].data(), k + 1).stableNorm();
    if (std::abs(root[k][k]) <= share * length) return k;
  }
  return {};
}

}  // namespace pirp::asymptotics
