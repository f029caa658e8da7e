// Gram matrices and Cholesky's method on panels. Highway includes this once per instruction set.

void trim(std::span<Run> runs, const double* roots, double level) {
  for (Run& run : runs) {
    const Vector least = splat(level / run.scale);
    Index first = run.length, last = 0;
    for_vectors(run.length, [&](auto place) {
      const bool matters =
          !hn::AllFalse(kTag, place.load(run.values) * place.load(roots + run.column) > least);
      first = matters ? smaller(first, place.at) : first;
      last = matters ? place.at + kLanes : last;
    });
    const auto length = static_cast<std::int32_t>(larger<Index>(0, smaller<Index>(last, run.length) - first));
    run = {run.values + first, run.scale, run.column + static_cast<std::int32_t>(first), length};
  }
}

void pack(const Run& run, const double* roots, Chunk* chunks, int row, Index at) {
  const Vector scale = splat(run.scale);
  const double *values = run.values, *factors = roots + run.column;
  for (Index done = 0, length = run.length; done < length;) {
    const Index lane = (at + done) % Chunk::kColumns;
    Chunk* chunk = chunks + (at + done) / Chunk::kColumns;
    const auto copy = [&](Index count) {
      for_vectors(count, [&](auto place) {
        place.store(scale * place.load(values + done) * place.load(factors + done), chunk->cells[row] + lane);
      });
      done += count;
      ++chunk;
    };
    // With a constant count, the bulk has no masks and no divisions.
    while (lane == 0 && length - done >= Chunk::kColumns) copy(Chunk::kColumns);
    if (done < length) copy(smaller(Chunk::kColumns - lane, length - done));
  }
}

/// As many rows of a panel at once as the registers hold sums for.
constexpr int kRowsAtOnce = kLanes == 8 ? 4 : 2;

/// products[4i + j] = row i of one panel . row j of another, over the stretches of chunks that
/// for_stretches(add) gives to add(a, b, count).
template <class ForStretches>
HWY_INLINE void panel_products(ForStretches&& for_stretches, double* products) {
  for (int top = 0; top < 4; top += kRowsAtOnce) {
    Vector sums[4 * kRowsAtOnce];
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = splat(0);
    for_stretches([&](const Chunk* a, const Chunk* b, int count) __attribute__((always_inline)) {
      for (int c = 0; c < count; ++c) {
        for (int lane = 0; lane < Chunk::kColumns; lane += kLanes) {
#pragma GCC unroll 16
          for (int k = 0; k < 4 * kRowsAtOnce; ++k) {
            sums[k] = hn::MulAdd(hn::Load(kTag, a[c].cells[top + k / 4] + lane),
                                 hn::Load(kTag, b[c].cells[k % 4] + lane), sums[k]);
          }
        }
      }
    });
    sum_each(sums, products + 4 * top);
  }
}

HWY_INLINE void chunk_products(const Chunk* a, const Chunk* b, int count, double* products) {
  panel_products(
      [&](auto add) __attribute__((always_inline)) { add(a, b, count); }, products);
}

HWY_FLATTEN void tile(RowRuns a, RowRuns b, double* products) {
  panel_products(
      [&](auto add) __attribute__((always_inline)) {
        for (const Run *x = a.first, *y = b.first; x != a.last && y != b.last;) {
          const int from = larger(x->column, y->column), count = smaller(x->end(), y->end()) - from;
          if (count > 0) {
            add(reinterpret_cast<const Chunk*>(x->values) + (from - x->column),
                reinterpret_cast<const Chunk*>(y->values) + (from - y->column), count);
          }
          const bool is_x_done = x->end() < y->end();
          x += is_x_done;
          y += !is_x_done;
        }
      },
      products);
}

/// The 4 x 4 block of a panel at columns 4j on. Its rows are Chunk::kColumns apart.
HWY_INLINE double* block_of(const FactorPanel& panel, int j) {
  return &panel.chunks[j / 2].cells[0][j % 2 * 4];
}

/// Finishes block (i, j) of the factor, given all blocks to its left and panel j.
HWY_INLINE bool factor_block(const FactorPanel& mine, const FactorPanel& pivot, int j, bool diagonal,
                             double* inverse) {
  constexpr int kStride = Chunk::kColumns;
  const int from = larger(mine.first, pivot.first);
  double known[16];
  chunk_products(mine.chunks + from, pivot.chunks + from, j / 2 - from, known);
  double* block = block_of(mine, j);
  const double* pivots = block_of(pivot, j);
  if (j % 2 == 1) {  // The first half of the chunk is finished too.
#pragma GCC unroll 16
    for (int k = 0; k < 16; ++k) {
      const double *x = block + k / 4 * kStride - 4, *y = pivots + k % 4 * kStride - 4;
      known[k] += (x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3]);
    }
  }
#pragma GCC unroll 4
  for (int c = 0; c < 4; ++c) {
#pragma GCC unroll 4
    for (int r = 0; r < 4; ++r) {
      double rest = block[r * kStride + c] - known[4 * r + c];
#pragma GCC unroll 4
      for (int k = 0; k < c; ++k) rest -= block[r * kStride + k] * pivots[c * kStride + k];
      if (diagonal && r == c) {
        if (!(rest > 0)) return false;
        inverse[4 * j + c] = 1 / std::sqrt(rest);
      }
      block[r * kStride + c] = diagonal && r <= c ? 0 : rest * inverse[4 * j + c];
    }
  }
  return true;
}

bool factor(std::span<const FactorPanel> panels, int done, double* inverse) {
  // These panels stay in cache while the earlier ones stream past, and their blocks overlap in the pipeline.
  constexpr int kTogether = 16;
  const int count = static_cast<int>(panels.size());
  for (int top = done; top < count; top += kTogether) {
    const int bottom = smaller(count, top + kTogether);
    int first = top;
    for (int i = top; i < bottom; ++i) first = smaller(first, 2 * panels[i].first);
    for (int j = first; j < bottom; ++j) {
      if (j >= top && !factor_block(panels[j], panels[j], j, true, inverse)) return false;
      for (int i = larger(top, j + 1); i < bottom; ++i) {
        if (j >= 2 * panels[i].first) factor_block(panels[i], panels[j], j, false, inverse);
      }
    }
  }
  return true;
}

void substitute(std::span<const FactorPanel> panels, const double* inverse, double* x) {
  constexpr int kStride = Chunk::kColumns;
  const int count = static_cast<int>(panels.size());
  // Whole chunks left of the diagonal go by vectors, and the diagonal's chunk by scalars.
  for (int i = 0; i < count; ++i) {
    Vector sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (int at = panels[i].first * kStride; at < i / 2 * kStride; at += kLanes) {
#pragma GCC unroll 4
      for (int r = 0; r < 4; ++r) {
        sums[r] = hn::MulAdd(hn::Load(kTag, panels[i].chunks[at / kStride].cells[r] + at % kStride),
                             hn::LoadU(kTag, x + at), sums[r]);
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < 4; ++r) {
      const double* row = panels[i].chunks[i / 2].cells[r];
      double rest = x[4 * i + r] - sum_of(sums[r]);
      for (int k = 0; k < i % 2 * 4 + r; ++k) rest -= row[k] * x[i / 2 * kStride + k];
      x[4 * i + r] = rest * inverse[4 * i + r];
    }
  }
  for (int i = count - 1; i >= 0; --i) {
    Vector solved[4];
#pragma GCC unroll 4
    for (int r = 3; r >= 0; --r) {
      const double* row = panels[i].chunks[i / 2].cells[r];
      const double value = x[4 * i + r] *= inverse[4 * i + r];
      for (int k = 0; k < i % 2 * 4 + r; ++k) x[i / 2 * kStride + k] -= row[k] * value;
      solved[r] = splat(value);
    }
    for (int at = panels[i].first * kStride; at < i / 2 * kStride; at += kLanes) {
      Vector rest = hn::LoadU(kTag, x + at);
#pragma GCC unroll 4
      for (int r = 0; r < 4; ++r) {
        rest = hn::NegMulAdd(hn::Load(kTag, panels[i].chunks[at / kStride].cells[r] + at % kStride),
                             solved[r], rest);
      }
      hn::StoreU(rest, kTag, x + at);
    }
  }
}
