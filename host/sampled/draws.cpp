// Each number is a rising function of one uniform or normal number, which keeps the evenness of Sobol's
// points.
#include "host/sampled/draws.hpp"

#include <algorithm>

#include "host/model/laws/family.hpp"
#include "host/model/laws/opened_law.hpp"
#include "host/sampled/cells.hpp"

namespace pirp::sampled {
namespace {

using namespace model;

/// A table leaves out tails of mass exp(-this), which is below the least uniform number.
constexpr double kTableDepth = 24;
/// Within a cell, draws are even. With cells this wide in t, that changes a density by about 1e-4.
constexpr double kTableStep = 0.03;
constexpr double kMostLostMass = 1e-5;
/// Of a continuous law.
constexpr double kLeastCells = 128, kMostCells = 4096;

class DrawWriter {
 public:
  DrawWriter(const Link& link, const Probes& probes, ProgramBuilder& builder)
      : link_(link), probes_(probes), builder_(builder) {}

  /// Each normal noise so far, with its standardised mean.
  std::vector<std::pair<Expr, Expr>> means;
  bool has_table = false;

  /// Of the law's variable.
  Expr value_of(const Law& law) {
    if (law.determined) return *law.determined;
    if (law.coding && !law.origin.empty()) return of_censored(law);
    // The ends may carry rounding.
    if (law.is_censored && law.discrete)
      return clamp(value_of(law.origin[0]), floor(law.arguments[0] + 0.5), floor(law.arguments[1] + 0.5));
    if (!law.components.empty()) return of_mixture(law);
    if (law.family == &families::normal()) return of_normal(law);
    if (law.family == &families::lognormal()) return exp(of_normal(law));
    const Expr level = noise(RandomVector::kUniform);
    const std::optional<Expr> quantile =
        law.family == nullptr ? std::nullopt : law.family->quantile(law.arguments, level);
    return quantile ? *quantile : from_table(law, level);
  }

 private:
  Expr noise(RandomVector::Kind kind) { return builder_.vectors.add(kind, link_.plate); }

  Expr of_normal(const Law& law) {
    const Expr &mean = law.arguments[0], &scale = law.arguments[1], score = noise(RandomVector::kNormal);
    // Where the data set the scale, the means alone still show which directions matter.
    const Expr standardized = scale.uses(kDataSide) ? mean : mean / scale;
    if (standardized.uses(kPointSide) && !standardized.uses(kDataSide))
      means.emplace_back(score, standardized);
    return mean + scale * score;
  }

  /// The code of a continuous value.
  Expr of_censored(const Law& law) {
    const Law& origin = law.origin[0];
    const Expr &y = law.variable, &low = law.arguments[0], &high = law.arguments[1];
    if (!needs_opening(origin) || !is_drawn_on_line(origin))
      return substitute(law.coding->place, {{y, clamp(value_of(origin), low, high)}});
    // The code is made from the place on the line, and asks of the value only whether it is an end.
    const LineTransform line{origin.support};
    const Expr place = value_of(opened(origin));
    const Expr end =
        select(place <= place_on_line(line, low), low, select(place_on_line(line, high) <= place, high, NAN));
    return substitute(law.coding->place, {{place_on_line(line, y), place}, {y, end}});
  }

  Expr of_mixture(const Law& law) {
    const Expr level = noise(RandomVector::kUniform);
    Expr value = value_of(law.components[0]), passed = 0;
    for (std::size_t i = 1; i < law.components.size(); ++i) {
      passed += law.arguments[i - 1];
      value = select(passed < level, value_of(law.components[i]), value);
    }
    return value;
  }

  Expr from_table(const Law& law, const Expr& level) {
    const std::optional<Cells> cells = Cells::graded(law, kTableDepth, probes_, link_.plate.rows);
    if (!cells)
      link_.source->fail(
          "this law, or that of a median or extreme of its draws, cannot be simulated, so it needs exact "
          "columns");
    if (probes_.largest(cells->mass_lost_in_rounding(), link_.plate.rows) > kMostLostMass)
      link_.source->fail(
          "this law has so much mass within rounding of an end that it cannot be simulated; it needs exact "
          "columns");
    const Expr needed = cells->needed(kTableStep);
    Expr count = law.discrete ? needed : clamp(needed, kLeastCells, kMostCells);
    const double usual = probes_.largest(count, link_.plate.rows);
    if (usual > kMostTableCells)
      link_.source->fail("this count has too many likely values to be simulated; narrow the ranges");
    if (count.uses(kDataSide)) {
      const Expr stored = noise(RandomVector::kValue);
      builder_.add_draw(stored, std::exchange(count, stored), link_.plate);
    }
    const Expr place = noise(RandomVector::kValue);
    builder_.add_inversion(place, exp(cells->log_mass(level, count)), level, count,
                           larger(1, static_cast<int>(usual)), link_.plate);
    has_table = true;
    return cells->value(place, count);
  }

  const Link& link_;
  const Probes& probes_;
  ProgramBuilder& builder_;
};

}  // namespace

std::vector<NormalNoise> add_draws(const Chain& chain, const Probes& probes, ProgramBuilder& builder) {
  for (const auto& [drawn, quantiles] : chain.averaged)
    builder.add_draw(drawn, quantiles.of_normal(builder.vectors.add(RandomVector::kNormal, {})), {});
  std::vector<NormalNoise> normals;
  for (const Link& link : chain.links) {
    DrawWriter writer(link, probes, builder);
    const Expr value = writer.value_of(link.law), valid = link.law.valid();
    // What the point alone can break is checked on the host, with a better message.
    builder.add_draw(link.drawn, valid.uses(kDataSide) ? select(valid, value, NAN) : value, link.plate);
    if (writer.has_table || valid.uses(kDataSide)) builder.require_defined(link.drawn, link.plate);
    for (const auto& [score, mean] : writer.means)
      normals.push_back(
          {builder.vectors.of(score).start, link.plate, builder.point_slot(mean, link.plate.rows)});
  }
  return normals;
}

}  // namespace pirp::sampled
