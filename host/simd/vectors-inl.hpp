// Helpers shared by the kernels. Highway includes this once per instruction set.

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, Chunk::kColumns>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kLanes = hn::MaxLanes(kTag);

HWY_INLINE Vector splat(double value) { return hn::Set(kTag, value); }
HWY_INLINE double sum_of(Vector v) { return hn::GetLane(hn::SumOfLanes(kTag, v)); }

/// A whole vector of an array.
struct Whole {
  Index at;
  HWY_INLINE Vector load(const double* from) const { return hn::LoadU(kTag, from + at); }
  HWY_INLINE void store(Vector v, double* into) const { hn::StoreU(v, kTag, into + at); }
};

/// The first `count` lanes; the others read as 0.
struct Part {
  Index at, count;
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_INLINE Vector load(const double* from) const {
    double lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = i < count ? from[at + i] : 0;
    return hn::LoadU(kTag, lanes);
  }
  HWY_INLINE void store(Vector v, double* into) const {
    double lanes[kLanes];
    hn::StoreU(v, kTag, lanes);
    for (int i = 0; i < kLanes; ++i) {
      if (i < count) into[at + i] = lanes[i];
    }
  }
#else
  HWY_INLINE Vector load(const double* from) const {
    return hn::MaskedLoad(hn::FirstN(kTag, count), kTag, from + at);
  }
  HWY_INLINE void store(Vector v, double* into) const {
    hn::BlendedStore(v, hn::FirstN(kTag, count), kTag, into + at);
  }
#endif
};

/// Calls visit(Whole or Part) from `from` to n.
template <class Visit>
HWY_INLINE void for_vectors(Index n, Visit&& visit, Index from = 0) {
  for (; from + kLanes <= n; from += kLanes) visit(Whole{from});
  if (from < n) visit(Part{from, n - from});
}

/// Folds term(place, accumulator) over [0, n), in four chains to hide the latency.
template <class Term>
HWY_INLINE double sum_vectors(Index n, Term&& term) {
  Vector a = splat(0), b = a, c = a, d = a;
  Index i = 0;
  for (; i + 4 * kLanes <= n; i += 4 * kLanes) {
    a = term(Whole{i}, a);
    b = term(Whole{i + kLanes}, b);
    c = term(Whole{i + 2 * kLanes}, c);
    d = term(Whole{i + 3 * kLanes}, d);
  }
  for_vectors(
      n, [&](auto place) { a = term(place, a); }, i);
  return sum_of((a + b) + (c + d));
}

/// sums[i] = the sum of v[i]'s lanes. Pairing neighbours costs a third of reducing each alone.
template <int kCount, int kWidth = kLanes>
HWY_INLINE void sum_each(const Vector (&v)[kCount], double* sums) {
  if constexpr (kWidth == 1) {
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) hn::StoreU(v[i], kTag, sums + i * kLanes);
  } else {
#if HWY_TARGET != HWY_SCALAR
    Vector pairs[kCount / 2];
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 2; ++i) {
      pairs[i] = hn::ConcatEven(kTag, v[2 * i + 1], v[2 * i]) + hn::ConcatOdd(kTag, v[2 * i + 1], v[2 * i]);
    }
    sum_each<kCount / 2, kWidth / 2>(pairs, sums);
#endif
  }
}

// Highway's Exp and Log are right only on their domains, and silently finite outside.
HWY_INLINE Vector exponential(Vector x) {
  constexpr double kHighest = 709.782712893384;
  const Vector result = hn::Exp(kTag, hn::Min(hn::Max(x, splat(-746)), splat(kHighest)));
  return hn::IfThenElse(x <= splat(kHighest), result, x + splat(kInfinity));
}

HWY_INLINE Vector logarithm(Vector x) {
  const Vector outside =
      hn::IfThenElse(x == splat(0), splat(-kInfinity), hn::IfThenElse(x > splat(0), x, splat(NAN)));
  return hn::IfThenElse(hn::And(x > splat(0), x < splat(kInfinity)), hn::Log(kTag, x), outside);
}
