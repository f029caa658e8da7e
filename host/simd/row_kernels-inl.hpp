// Loops over rows. Highway includes this once per instruction set.

Summary summarize(const double* values, Index n) {
  Vector least = splat(0);
  const double sum = sum_vectors(n, [&](auto place, Vector total) {
    const Vector v = place.load(values);
    least = hn::Min(least, v);
    return total + v;
  });
  return {sum, hn::GetLane(hn::MinOfLanes(kTag, least))};
}

double entropy(const double* values, Index n, double scale, double* scaled) {
  Vector total = splat(0), lost = splat(0);
  for_vectors(n, [&](auto place) {
    const Vector v = place.load(values) * splat(scale);
    if (scaled != nullptr) place.store(v, scaled);
    // Kahan's summation: the bounds are promised to 64 ulps of h, over any number of columns.
    const Vector term = hn::MulSub(v, hn::Log(kTag, hn::Max(v, splat(1e-300))), lost);
    const Vector next = total + term;
    lost = (next - total) - term;
    total = next;
  });
  return sum_of(total - lost);
}

Index find_group(const double* values, Index from, Index n, double level, bool above) {
  constexpr Index kGroup = 16;
  for (; from < n; from += kGroup) {
    Vector most = splat(0);
    for_vectors(
        smaller(n, from + kGroup), [&](auto place) { most = hn::Max(most, place.load(values)); }, from);
    if (hn::AllFalse(kTag, most > splat(level)) != above) return from;
  }
  return n;
}

void logarithms(const double* values, Index n, double sign, double* into) {
  for_vectors(n, [&](auto place) { place.store(splat(sign) * hn::Log(kTag, place.load(values)), into); });
}

HWY_INLINE void add_scaled(const double* values, Index n, double scale, double* into) {
  for_vectors(n, [&](auto place) {
    place.store(hn::MulAdd(splat(scale), place.load(values), place.load(into)), into);
  });
}

void set_scaled(const double* values, Index n, double scale, double* into) {
  for_vectors(n, [&](auto place) { place.store(splat(scale) * place.load(values), into); });
}

double root_dot(const double* a, const double* b, Index n) {
  return sum_vectors(
      n, [&](auto place, Vector total) { return total + hn::Sqrt(place.load(a) * place.load(b)); });
}

/// Long sums restart at this length, which keeps their rounding near that of a pairwise sum.
constexpr Index kStretch = 4096;

HWY_INLINE double dot(const double* a, const double* b, Index n) {
  double total = 0;
  for (Index from = 0; from < n; from += kStretch) {
    total += sum_vectors(smaller(kStretch, n - from), [&](auto place, Vector sum) {
      return hn::MulAdd(place.load(a + from), place.load(b + from), sum);
    });
  }
  return total;
}

/// Whether rows i to i + 3 are single runs over the same columns, so that they can share each load.
HWY_INLINE bool four_alike(RowTable rows, Index i, Index last) {
  if (i + 4 > last || rows.starts[i + 4] - rows.starts[i] != 4) return false;
  const Run* run = rows[i].first;
  const auto same = [&](int k) { return run[k].column == run->column && run[k].length == run->length; };
  return same(1) && same(2) && same(3);
}

HWY_INLINE void dot_four(const Run* run, const double* logs, double* dots) {
  std::fill_n(dots, 4, 0);
  for (Index from = 0; from < run->length; from += kStretch) {
    Vector a = splat(0), b = a, c = a, d = a;
    for_vectors(
        smaller<Index>(run->length, from + kStretch),
        [&](auto place) {
          const Vector x = place.load(logs + run->column);
          a = hn::MulAdd(place.load(run[0].values), x, a);
          b = hn::MulAdd(place.load(run[1].values), x, b);
          c = hn::MulAdd(place.load(run[2].values), x, c);
          d = hn::MulAdd(place.load(run[3].values), x, d);
          // Narrow vectors keep too few lines in flight. A sweep has fetched the other two rows already.
          if constexpr (kLanes < Chunk::kColumns) {
            constexpr Index kAhead = 256;
            for (const int k : {2, 3}) __builtin_prefetch(run[k].values + place.at + kAhead);
          }
        },
        from);
    dots[0] += sum_of(a);
    dots[1] += sum_of(b);
    dots[2] += sum_of(c);
    dots[3] += sum_of(d);
  }
}

/// Kahan's summation over the runs, in each lane: a row may have thousands, and short ones are not worth
/// reducing.
HWY_INLINE double dot_runs(RowRuns runs, const double* logs) {
  constexpr Index kShortRun = 16 * kLanes;
  Vector total = splat(0), lost = splat(0);
  for (const Run& run : runs) {
    const double* theirs = logs + run.column;
    Vector sum = splat(0);
    if (run.length <= kShortRun) {
      for_vectors(run.length,
                  [&](auto place) { sum = hn::MulAdd(place.load(run.values), place.load(theirs), sum); });
    } else {
      sum = hn::IfThenElseZero(hn::FirstN(kTag, 1), splat(dot(run.values, theirs, run.length)));
    }
    const Vector term = hn::MulSub(splat(run.scale), sum, lost), next = total + term;
    lost = (next - total) - term;
    total = next;
  }
  return sum_of(total - lost);
}

void score(RowTable rows, Index first, Index last, const double* logs, double* scores) {
  for (Index i = first; i < last;) {
    if (four_alike(rows, i, last)) {
      const Run* run = rows[i].first;
      double dots[4];
      dot_four(run, logs, dots);
      for (int k = 0; k < 4; ++k, ++i) scores[i - first] = rows.entropies[i] - run[k].scale * dots[k];
      continue;
    }
    scores[i - first] = rows.entropies[i] - dot_runs(rows[i], logs);
    ++i;
  }
}

void mix(RowTable rows, Index first, Index last, const double* weights, double* mass) {
  for (Index i = first; i < last;) {
    const double* w = weights + (i - first);
    if (w[0] == 0) {
      ++i;
    } else if (four_alike(rows, i, last) && w[1] != 0 && w[2] != 0 && w[3] != 0) {
      const Run* run = rows[i].first;
      const double *a = run[0].values, *b = run[1].values, *c = run[2].values, *d = run[3].values;
      const Vector wa = splat(w[0] * run[0].scale), wb = splat(w[1] * run[1].scale);
      const Vector wc = splat(w[2] * run[2].scale), wd = splat(w[3] * run[3].scale);
      double* into = mass + run->column;
      // In a sweep these rows are in cache, and memory would stand idle. Two of the next four keep it busy.
      const Run* ahead = four_alike(rows, i + 4, rows.count) && run[4].length >= run->length ? run + 4 : run;
      const double *soon = ahead[0].values, *later = ahead[1].values;
      for_vectors(run->length, [&](auto place) {
        __builtin_prefetch(soon + place.at, 0, 2);
        __builtin_prefetch(later + place.at, 0, 2);
        const Vector left = hn::MulAdd(wa, place.load(a), hn::MulAdd(wb, place.load(b), place.load(into)));
        place.store(left + hn::MulAdd(wc, place.load(c), wd * place.load(d)), into);
      });
      i += 4;
    } else {
      for (const Run& run : rows[i]) add_scaled(run.values, run.length, w[0] * run.scale, mass + run.column);
      ++i;
    }
  }
}
