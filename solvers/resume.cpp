#include "solvers/resume.hpp"

#include <algorithm>
#include <cstring>

#include "common/backend_pool.hpp"

namespace pirp {

void Digest::add_bytes(const void* bytes, std::size_t count) {
  const auto mix = [&](std::uint64_t word) {
    value_ = (value_ ^ word) * 0x9e3779b97f4a7c15;
    value_ ^= value_ >> 29;
  };
  for (std::size_t at = 0; at < count; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(bytes) + at, std::min<std::size_t>(8, count - at));
    mix(word);
  }
  mix(count);
}

void solve_resumably(const RunContext& context, const std::function<std::uint64_t()>& problem,
                     const Solution* start,
                     const std::function<void(const RunContext&, const Solution*)>& solve) {
  PriorStore* const checkpoint = context.checkpoint;
  const std::uint64_t key = checkpoint != nullptr ? problem() : 0;
  std::optional<Solution> best;
  if (const Solution* kept = checkpoint != nullptr ? checkpoint->find(key) : nullptr) best = *kept;

  RunContext keeping = context;
  keeping.on_improvement = [&](const Solution& found) {
    if (checkpoint != nullptr) checkpoint->keep(key, found);
    if (!context.backends->card_in_use()) return;
    best = found;
    best->multipliers.clear();  // They are in the solver's own scale, and a start's are not.
  };
  context.backends->with_fallback([&] {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `best` changes while the solve reads this.
    const std::optional<Solution> from = best;
    solve(keeping, from ? &*from : start);
  });
}

}  // namespace pirp
