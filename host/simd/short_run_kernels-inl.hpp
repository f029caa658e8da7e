// Several short runs in one block of cells. Highway includes this once per instruction set.
// The loops copy each run, since a vector store might otherwise overwrite it for all that the compiler knows.

void repeat_in_runs(std::span<const ShortRun> runs, const double* values, double* block) {
  for (const ShortRun run : runs) {
    const Vector value = splat(values[run.place]);
    for (Index i = 0; i < run.length; i += kLanes) Whole{i}.store(value, block + run.at);
  }
}

void copy_to_runs(std::span<const ShortRun> runs, const double* features, double* block) {
  for (const ShortRun run : runs) {
    for_vectors(run.length, [&](auto place) {
      Whole{place.at}.store(place.load(features + run.feature), block + run.at);
    });
  }
}

void summarize_runs(std::span<const ShortRun> runs, const double* block, const double* logs,
                    double negligible, RunSummary* into) {
  for (const ShortRun run : runs) {
    const double *cells = block + run.at, *their_logs = logs + run.at;
    Vector total = splat(0), peak = splat(0), peak_log = splat(-kInfinity);
    for_vectors(run.length, [&](auto place) {
      const Vector v = place.load(cells);
      total += v;
      peak_log = hn::IfThenElse(v > peak, place.load(their_logs), peak_log);
      peak = hn::Max(peak, v);
    });
    const double sum = sum_of(total);
    // Logarithms that are far from 0 would cancel, unless they are taken from the peak's.
    peak_log = hn::MaxOfLanes(kTag, peak_log);
    const Vector level = splat(sum * negligible / run.length);
    Vector entropy = splat(0), first = splat(run.length), last = splat(0), index = hn::Iota(kTag, 0);
    for_vectors(run.length, [&](auto place) {
      const Vector v = place.load(cells);
      entropy = hn::MulAdd(v, hn::IfThenZeroElse(v == splat(0), place.load(their_logs) - peak_log), entropy);
      first = hn::IfThenElse(v > level, hn::Min(first, index), first);
      last = hn::IfThenElse(v > level, index, last);
      index += splat(kLanes);
    });
    const auto from = static_cast<std::int32_t>(hn::GetLane(hn::MinOfLanes(kTag, first)));
    const auto to = static_cast<std::int32_t>(hn::GetLane(hn::MaxOfLanes(kTag, last))) + 1;
    *into++ = {sum, hn::GetLane(hn::MaxOfLanes(kTag, peak)), sum_of(entropy), from, to - from};
  }
}
