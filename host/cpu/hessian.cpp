#include "host/cpu/hessian.hpp"

#include <algorithm>

#include "common/parallel.hpp"

namespace pirp::cpu {
namespace {

/// Even in the largest K, this many panels are formed or factored within a tenth of a second.
constexpr int kPanelsBetweenPolls = 16;
/// With fewer rows, finding their tails takes as long as multiplying them.
constexpr int kRowsWorthTrimming = 64;

}  // namespace

/// K is the Gram matrix of the rows over sqrt(mass), so an error in those moves a small eigenvalue only by
/// its square. With groups it is a difference of two such matrices, and the error counts in full.
RowTable PanelHessian::without_tails(const Rows& rows, double negligible) {
  const bool has_groups = rows.shape.columns > rows.shape.outputs;
  const double level = has_groups ? negligible : std::sqrt(negligible);
  trimmed_runs_ = rows.runs;
  in_parts(std::ssize(trimmed_runs_), parts_for(rows.shape.cells, threads_),
           [&](int, Index first, Index last) {
             simd_.trim(std::span(trimmed_runs_).subspan(first, last - first), roots_.data(), level);
           });
  RowTable table = rows.table();
  table.runs = trimmed_runs_.data();
  return table;
}

void PanelHessian::pack(const Shape& shape, RowTable table) {
  constexpr int kWidth = Chunk::kColumns;
  const Index outputs = shape.outputs;
  // Groups start on a chunk of their own, past a gap, so that a run of chunks has one sign.
  const auto first_group_chunk = static_cast<std::int32_t>(outputs / kWidth + 2);
  const auto place = [&](const Run& run) -> Index {
    return run.column < outputs ? run.column : run.column - outputs + first_group_chunk * kWidth;
  };

  panels_.clear();
  panel_runs_.clear();
  packed_chunks_ = 0;
  for (int top = 0; top < size_; top += Chunk::kRows) {
    spans_.clear();
    for (const Run& run : RowRuns{table[top].first, table[smaller(size_, top + Chunk::kRows) - 1].last}) {
      if (run.length > 0)
        spans_.emplace_back(place(run) / kWidth, (place(run) + run.length + kWidth - 1) / kWidth);
    }
    std::sort(spans_.begin(), spans_.end());
    Panel panel{std::ssize(panel_runs_), std::ssize(panel_runs_), 0, 0, {{INT32_MAX, 0}, {INT32_MAX, 0}}};
    for (std::size_t k = 0; k < spans_.size();) {
      auto [from, to] = spans_[k];
      for (; k < spans_.size() && spans_[k].first <= to; ++k) to = larger(to, spans_[k].second);
      const bool group = from >= first_group_chunk;
      panel_runs_.push_back({nullptr, 1, from, to - from});
      if (!group) panel.first_group_run = std::ssize(panel_runs_);
      panel.hull[group][0] = smaller(panel.hull[group][0], from);
      panel.hull[group][1] = to;
      panel.chunks += to - from;
    }
    panel.last_run = static_cast<Index>(panel_runs_.size());
    panels_.push_back(panel);
    packed_chunks_ += panel.chunks;
  }

  packed_.rewind();
  cells_of_panel_.clear();
  for (const Panel& panel : panels_) cells_of_panel_.push_back(packed_.take(panel.chunks * Chunk::kDoubles));
  const auto fill = [&](Index p) {
    const Panel& panel = panels_[p];
    double* const cells = cells_of_panel_[p];
    std::fill_n(cells, panel.chunks * Chunk::kDoubles, 0);
    double* next = cells;
    for (Index k = panel.first_run; k < panel.last_run; ++k) {
      panel_runs_[k].values = std::exchange(next, next + panel_runs_[k].length * Chunk::kDoubles);
    }
    const auto top = static_cast<int>(p * Chunk::kRows);
    for (int i = top; i < smaller(size_, top + Chunk::kRows); ++i) {
      const Run* home = panel_runs_.data() + panel.first_run;
      for (const Run& run : table[i]) {
        if (run.length == 0) continue;
        while (place(run) >= static_cast<Index>(home->end()) * kWidth) ++home;
        simd_.pack(run, roots_.data(), reinterpret_cast<Chunk*>(cells + (home->values - cells)), i - top,
                   place(run) - static_cast<Index>(home->column) * kWidth);
      }
    }
  };
  in_parts(std::ssize(panels_), parts_for(2 * shape.cells, threads_), [&](int, Index first, Index last) {
    for (Index p = first; p < last; ++p) {
      grace_.throw_if_over();
      fill(p);
    }
  });
}

void PanelHessian::lay_out_envelope() {
  const auto meet = [](const Panel& a, const Panel& b, int side) {
    return a.hull[side][0] < b.hull[side][1] && b.hull[side][0] < a.hull[side][1];
  };
  const auto count = static_cast<int>(panels_.size());
  factor_panels_.resize(count);
  origins_.resize(count);
  Index chunks = 0;
  reached_.resize(count);
  for (int i = 0; i < count; ++i) {
    // No panel meets this one before some panel has reached as far as it starts.
    const auto& hull = panels_[i].hull;
    reached_[i] = {hull[0][1], hull[1][1]};
    if (i > 0)
      reached_[i] = {larger(hull[0][1], reached_[i - 1].first), larger(hull[1][1], reached_[i - 1].second)};
    const auto falls_short = [&](const auto& ends) {
      return ends.first <= hull[0][0] && ends.second <= hull[1][0];
    };
    auto j = static_cast<int>(std::partition_point(reached_.begin(), reached_.begin() + i, falls_short) -
                              reached_.begin());
    while (j < i && !meet(panels_[i], panels_[j], 0) && !meet(panels_[i], panels_[j], 1)) ++j;
    factor_panels_[i].first = j / 2;
    origins_[i] = chunks - j / 2;
    chunks += i / 2 + 1 - j / 2;
  }
  gram_.assign(chunks, Chunk{});
  factor_.resize(chunks);
  for (int i = 0; i < count; ++i) factor_panels_[i].chunks = factor_.data() + origins_[i];
  inverse_.resize(static_cast<std::size_t>(count) * Chunk::kRows);
}

double& PanelHessian::entry(std::vector<Chunk>& matrix, int i, int j) {
  return matrix[origins_[i / Chunk::kRows] + j / Chunk::kColumns]
      .cells[i % Chunk::kRows][j % Chunk::kColumns];
}

void PanelHessian::form(const Rows& rows, const Mixture& mixture, double negligible) {
  size_ = static_cast<int>(rows.shape.rows);
  band_.size = 0;
  roots_.resize(mixture.mass.size());
#pragma omp simd
  for (std::size_t y = 0; y < roots_.size(); ++y) roots_[y] = 1 / std::sqrt(mixture.mass[y]);
  pack(rows.shape,
       negligible > 0 && size_ >= kRowsWorthTrimming ? without_tails(rows, negligible) : rows.table());
  lay_out_envelope();
  const auto count = static_cast<int>(panels_.size());
  const Run* runs = panel_runs_.data();
  const auto outputs = [&](int i) {
    return RowRuns{runs + panels_[i].first_run, runs + panels_[i].first_group_run};
  };
  const auto groups = [&](int i) {
    return RowRuns{runs + panels_[i].first_group_run, runs + panels_[i].last_run};
  };
  const bool has_groups = rows.shape.columns > rows.shape.outputs;
  // A slab of panels stays in the second-level cache while the earlier ones stream past it.
  constexpr Index kSlabChunks = (256 << 10) / sizeof(Chunk);
  const auto slab =
      static_cast<int>(std::clamp<Index>(kSlabChunks * count / larger<Index>(1, packed_chunks_), 2, 16));
  const int parts = parts_for(std::ssize(gram_) * packed_chunks_ / count * 8, threads_);
  in_parts(parts, parts, [&](int part, Index, Index) {
    for (int top = part * slab; top < count; top += parts * slab) {
      const int bottom = smaller(count, top + slab);
      int first = top;
      for (int i = top; i < bottom; ++i) first = smaller(first, 2 * factor_panels_[i].first);
      for (int j = first; j < bottom; ++j) {
        if (j % kPanelsBetweenPolls == 0) grace_.throw_if_over();
        for (int i = larger(top, j); i < bottom; ++i) {
          if (j < 2 * factor_panels_[i].first) continue;
          double products[16], of_groups[16];
          simd_.tile(outputs(i), outputs(j), products);
          if (has_groups) {
            simd_.tile(groups(i), groups(j), of_groups);
            simd_.add_scaled(of_groups, 16, -1, products);
          }
          for (int r = 0; r < 4; ++r) std::copy_n(products + 4 * r, 4, &entry(gram_, 4 * i + r, 4 * j));
        }
      }
    }
  });
}

bool PanelHessian::factor(std::span<const double> shift) {
  std::copy(gram_.begin(), gram_.end(), factor_.begin());
  for (int i = 0; i < static_cast<int>(inverse_.size()); ++i)
    entry(factor_, i, i) += i < size_ ? shift[i] : 1;
  for (int done = 0, count = static_cast<int>(factor_panels_.size()); done < count;
       done += kPanelsBetweenPolls) {
    grace_.throw_if_over();
    const auto so_far = std::span(factor_panels_).first(smaller(count, done + kPanelsBetweenPolls));
    if (!simd_.factor(so_far, done, inverse_.data())) return false;
  }
  return true;
}

void PanelHessian::solve(std::span<double> sides) {
  for (double* side = sides.data(); side != sides.data() + sides.size(); side += size_) {
    side_.assign(size_ + Chunk::kColumns, 0);
    std::copy_n(side, size_, side_.begin());
    simd_.substitute(factor_panels_, inverse_.data(), side_.data());
    std::copy_n(side_.begin(), size_, side);
  }
}

void PanelHessian::diagonal(std::span<double> into) {
  for (int i = 0; i < size_; ++i) into[i] = entry(gram_, i, i);
}

const BandMatrix& PanelHessian::entries() {
  if (band_.size == size_) return band_;
  const auto first = [&](int i) { return factor_panels_[i / Chunk::kRows].first * Chunk::kColumns; };
  int width = 1;
  for (int i = 0; i < size_; ++i) width = larger(width, i - first(i));
  band_ = BandMatrix(size_, width);
  for (int i = 0; i < size_; ++i) {
    for (int j = first(i); j <= i; ++j) band_.view().row(i)[j] = entry(gram_, i, j);
  }
  return band_;
}

}  // namespace pirp::cpu
