// An exchange method for a prior with finitely many atoms, as for optimal designs (Fedorov, 1972).
//
// A prior is optimal if and only if R, less the price of the costs, is nowhere above the information, and
// meets it at every atom. So each round moves the atoms to their best places, finds the local maxima of R
// from a scan of the domain, and adds an atom at each one that is too high. The highest is the upper bound.
#include <algorithm>

#include "solvers/continuum.hpp"
#include "solvers/continuum/atoms.hpp"
#include "solvers/continuum/mesh.hpp"
#include "solvers/continuum/peaks.hpp"
#include "solvers/continuum/trust_region.hpp"
#include "solvers/points.hpp"

namespace pirp {
namespace continuum {
namespace {

/// A start is close enough to the answer if it has lost no more than this share of the information.
constexpr double kCloseStart = 0.01;
/// The mesh is solved to this tolerance at most. Textbook sweeps could only afford the second, and an
/// unfinished mesh is worth no more.
constexpr double kMeshTolerance = 1e-9, kMeshToleranceForSweeps = 1e-3;
/// A large mesh in several ranges misses the capacity by more than this anyway, and its last digits are dear.
constexpr Index kLargeMesh = 8000;
constexpr double kLargeMeshTolerance = 3e-5;
/// In standard errors for each axis: over the mesh's edges, and under the distance between R's peaks.
constexpr double kMeshMergeReach = 0.85;
/// A cost's minimum is wanted to the square of a place's rounding.
constexpr double kCostPrecision = 1e-24;

/// The local maxima may take this share of the allowed gap.
constexpr double kMaximaPrecision = 1.0 / 8;
/// A maximum becomes an atom if it passes the information by this share of the gap.
constexpr double kViolation = 1e-2;
/// Maxima whose rows have this affinity, and so are 0.1 standard errors apart, are one.
constexpr double kSameMaximum = 0.999;
/// A new atom starts with this share of the mean weight.
constexpr double kNewWeight = 0.02;

/// A round is idle unless it leaves under this share of the least gap so far. After the first number of idle
/// rounds the fits are loosened, and after the second the search has stalled.
constexpr double kGapProgress = 0.9;
constexpr int kPatienceWhileTight = 4, kPatience = 20;
/// A round that raises the information by less than this share of the allowed gap has gained nothing.
constexpr double kNoGain = 1e-2;
constexpr int kStepsPerRound = 30, kStepsPerCrowdedRound = 8;
/// At first, atoms are moved to within this share of the allowed gap of their maxima.
constexpr double kFirstStrictness = 0.2;
/// A gap of up to so many times the allowed one is a near miss.
constexpr double kNearMiss = 4;

/// Of more atoms than this, nobody reads the places one by one.
constexpr std::size_t kFewAtoms = 100;
/// Among so many, a maximum need not be found if it stays under this share of the allowed gap.
constexpr double kHarmlessRipple = 0.7;

std::vector<Site> sites_of(const Table& points) {
  std::vector<Site> sites;
  for (Index i = 0; i < points.size(); ++i) sites.push_back({to_point(points[i])});
  return sites;
}

class ExchangeSearch {
 public:
  ExchangeSearch(const Domain& domain, const Families& families, std::span<const PointConstraint> constraints,
                 const Goal& goal, const RunContext& context)
      : goal_(goal),
        families_(families),
        space_{domain, families.on_host},
        constraints_(constraints),
        mesh_(make_mesh(domain, families.for_scan, context)),
        gate_({}, context) {
    for (const PointConstraint& constraint : constraints) add_cheapest_point(constraint);
    points_ = table_of(mesh_.points, space_.dimensions());
    rows_ = families.for_scan(points_);
    gate_.rule = StopRule::of(goal.tolerance, rows_->shape().largest_entropy);
  }

  Solution run(const Solution* start) {
    const PointCosts costs(points_, constraints_);
    const Budgets budgets(costs.constraints, points_.size());
    if (budgets.bars_rows()) return at_lowest_cost(costs, budgets);
    std::vector<Excess> excesses;
    excesses.reserve(budgets.count());
    for (int c = 0; c < budgets.count(); ++c)
      excesses.push_back({&constraints_[budgets.stated_index(c)], budgets.scale(c)});
    AtomMover mover(space_, excesses, gate_);

    std::optional<Atoms> atoms = start != nullptr && start->points.size() > 0
                                     ? from_start(mover, *start, excesses.size())
                                     : std::nullopt;
    if (!atoms) atoms = from_mesh(mover, budgets);
    try {
      const bool moving = exchange(mover, *atoms);
      drop_light_atoms(mover, *atoms);
      merge_close_atoms(mover, *atoms, moving);
    } catch (const Stopped&) {
      if (!gate_.finished()) throw;
    }

    Solution found = gate_.close();
    found.is_scanned = mesh_.complete;
    const std::vector<double> scaled =
        std::exchange(found.multipliers, std::vector<double>(constraints_.size()));
    for (int c = 0; c < budgets.count(); ++c)
      found.multipliers[budgets.stated_index(c)] = scaled[c] / budgets.scale(c);
    return with_mean_costs(std::move(found), constraints_);
  }

 private:
  /// Many atoms in several ranges leave R nearly flat, so they creep, and each round is dear.
  [[nodiscard]] bool is_crowded(const Atoms& atoms) const {
    return mesh_.ranges > 1 && atoms.sites.size() > kFewAtoms;
  }

  /// A budget that no point of the mesh undercuts may still be met between them.
  void add_cheapest_point(const PointConstraint& constraint) {
    const auto cheaper = [&](const Point& a, const Point& b) {
      return constraint.cost(a) < constraint.cost(b);
    };
    const Point& cheapest = *std::min_element(mesh_.points.begin(), mesh_.points.end(), cheaper);
    const double lowest = constraint.cost(cheapest);
    if (lowest < constraint.budget) return;
    const Objective saving = [&](const Table& points, Channel&) {
      std::vector<double> values;
      for (Index i = 0; i < points.size(); ++i) values.push_back(-constraint.cost(points[i]));
      return values;
    };
    const LocalMaximum found = local_maxima(space_, {{cheapest}}, saving, kNoLevel, kCostPrecision,
                                            gate_.context.without_deadline())[0];
    if (-found.value < lowest) mesh_.points.push_back(found.site.at);
  }

  /// A budget at its lowest cost is no price but a smaller domain: separate points, or a region.
  Solution at_lowest_cost(const PointCosts& costs, const Budgets& budgets) {
    Solution on_mesh = solve_points(points_, *rows_, constraints_, goal_, gate_.context);
    const auto allowed = [&](const auto& edge) {
      return !budgets.barred(edge.first) && !budgets.barred(edge.second);
    };
    if (std::none_of(mesh_.edges.begin(), mesh_.edges.end(), allowed)) return on_mesh;
    Domain region = space_.domain;
    std::vector<PointConstraint> priced;
    std::vector<int> priced_at(constraints_.size(), -1);
    for (int c = 0; c < budgets.count(); ++c) {
      priced_at[budgets.stated_index(c)] = c;
      priced.push_back(constraints_[budgets.stated_index(c)]);
    }
    for (std::size_t c = 0; c < constraints_.size(); ++c) {
      const std::span<const double> all = costs.constraints[c].costs;
      const double spread = *std::max_element(all.begin(), all.end()) - constraints_[c].budget;
      if (priced_at[c] < 0 && spread > 0) region.cuts.emplace_back(Excess{&constraints_[c], spread});
    }
    Solution found = solve_continuum(region, families_, priced, goal_, gate_.context);
    for (std::size_t c = 0; c < constraints_.size(); ++c) {
      if (priced_at[c] >= 0) on_mesh.multipliers[c] = found.multipliers[priced_at[c]];
    }
    found.multipliers = on_mesh.multipliers;
    return with_mean_costs(std::move(found), constraints_);
  }

  /// A neighbouring problem's atoms, if they are nearly right for this one.
  std::optional<Atoms> from_start(AtomMover& mover, const Solution& start, std::size_t constraints) {
    if (start.points.width != space_.dimensions()) return std::nullopt;
    std::vector<Site> sites = sites_of(start.points);
    for (Site& site : sites) {
      for (std::size_t j = 0; j < site.at.size(); ++j) {
        const std::vector<double>& listed = space_.domain.axes[j].values;
        if (!listed.empty() && !std::binary_search(listed.begin(), listed.end(), site.at[j]))
          return std::nullopt;
      }
      if (!project(space_.domain, site.at)) return std::nullopt;
    }
    std::optional<Atoms> atoms =
        mover.weigh(std::move(sites), start.weights, std::vector<double>(constraints));
    if (!atoms) return atoms;
    const std::vector<double> scores = mover.priced_scores(atoms->fit, points_, *rows_);
    ++gate_.sweeps;
    const double upper = *std::max_element(scores.begin(), scores.end());
    return upper - atoms->fit.lower < kCloseStart * smaller(1.0, upper) ? atoms : std::nullopt;
  }

  Atoms from_mesh(AtomMover& mover, const Budgets& budgets) {
    const RunContext auxiliary = gate_.context.for_auxiliary_solve();
    const bool textbook = goal_.method == Method::kBlahutArimoto;
    const bool is_large = mesh_.ranges > 1 && points_.size() > kLargeMesh;
    const Goal rough{larger(goal_.tolerance, textbook || !mesh_.complete ? kMeshToleranceForSweeps
                                             : is_large                  ? kLargeMeshTolerance
                                                                         : kMeshTolerance),
                     goal_.method};
    const Solution start = solve_points(points_, *rows_, constraints_, rough, auxiliary);
    gate_.sweeps += start.sweeps;
    gate_.newton_steps += start.newton_steps;
    Atoms atoms{sites_of(start.points), {.weights = start.weights, .lower = start.lower}};
    for (int c = 0; c < budgets.count(); ++c)
      atoms.fit.multipliers.push_back(start.multipliers[budgets.stated_index(c)] * budgets.scale(c));
    space_.family(start.points)->mix(start.weights, atoms.fit.mixture);
    // An atom between points of the mesh shows as weight on several of them.
    if (!auxiliary.stopped() && !mover.merge(atoms, kMeshMergeReach * std::sqrt(space_.dimensions()),
                                             kCloseStart * smaller(1.0, start.lower))) {
      atoms = mover.weigh(atoms.sites, atoms.fit.weights, atoms.fit.multipliers).value_or(atoms);
    }
    return atoms;
  }

  /// Offers the atoms with their bound over the whole domain, and returns the maxima that beat them.
  std::vector<LocalMaximum> certify(const AtomMover& mover, const Atoms& atoms, double& gap) {
    const Objective score = [&](const Table& points, Channel& rows) {
      return mover.priced_scores(atoms.fit, points, rows);
    };
    const std::vector<double> scores = score(points_, *rows_);
    ++gate_.sweeps;
    const double lower = atoms.fit.lower, allowed = gate_.rule.allowed_gap(lower);
    const double level = lower + (is_crowded(atoms) ? kHarmlessRipple * allowed : 0);
    std::vector<Site> starts = mesh_peaks(mesh_, space_.domain, scores, level);
    starts.insert(starts.end(), atoms.sites.begin(), atoms.sites.end());
    if (!mesh_.complete) starts.clear();
    std::vector<LocalMaximum> maxima =
        local_maxima(space_, std::move(starts), score, level, kMaximaPrecision * allowed, gate_.context);

    Solution found{.points = {space_.dimensions()},
                   .weights = atoms.fit.weights,
                   .multipliers = atoms.fit.multipliers,
                   .lower = lower};
    for (const Site& site : atoms.sites) found.points.push_back(site.at);
    found.upper = larger(level, std::ranges::max(scores));
    for (const LocalMaximum& maximum : maxima) found.upper = larger(found.upper, maximum.ceiling);
    // A mesh or a local search that was cut short proves nothing, and then only the number of outputs bounds
    // the capacity.
    if (!mesh_.complete || found.upper == kInfinity)
      found.upper = std::log(static_cast<double>(rows_->shape().outputs));
    gap = found.upper - lower;
    gate_.offer("climb", std::move(found));
    std::erase_if(maxima, [&](const LocalMaximum& maximum) {
      return maximum.value <= lower + larger(allowed / 2, kViolation * gap);
    });
    return maxima;
  }

  /// Adds one atom for each distinct maximum.
  void add_atoms(AtomMover& mover, Atoms& atoms, const std::vector<LocalMaximum>& maxima) {
    if (maxima.empty()) return;
    std::vector<Point> places;
    std::vector<double> heights;
    std::vector<const LocalMaximum*> sorted;
    sorted.reserve(maxima.size());
    for (const LocalMaximum& maximum : maxima) sorted.push_back(&maximum);
    std::sort(sorted.begin(), sorted.end(),
              [](const LocalMaximum* a, const LocalMaximum* b) { return a->site.at < b->site.at; });
    for (const LocalMaximum* maximum : sorted) {
      places.push_back(maximum->site.at);
      heights.push_back(maximum->value);
    }
    const std::vector<int> stands_for =
        representatives(*space_.family(table_of(places, space_.dimensions())), atoms.fit.mixture,
                        falling_order(heights), kSameMaximum);
    std::vector<Site> sites = atoms.sites;
    std::vector<double> weights = atoms.fit.weights;
    for (std::size_t k = 0; k < sorted.size(); ++k) {
      if (stands_for[k] != static_cast<int>(k)) continue;
      sites.push_back(sorted[k]->site);
      weights.push_back(kNewWeight / static_cast<double>(atoms.sites.size()));
    }
    std::optional<Atoms> grown = mover.weigh(std::move(sites), weights, atoms.fit.multipliers);
    if (grown) atoms = std::move(*grown);
  }

  /// The rounds. Returns whether moving the atoms still helped at the end.
  bool exchange(AtomMover& mover, Atoms& atoms) {
    double gap = 0, best_gap = kInfinity, strictness = kFirstStrictness;
    bool moving = true, is_first = true;
    for (int idle = 0, rounds = 0; idle < kPatience; ++idle) {
      const double allowed = gate_.rule.allowed_gap(atoms.fit.lower), before = gate_.best().lower;
      if (moving && mesh_.complete)
        mover.polish(atoms, is_crowded(atoms) ? kStepsPerCrowdedRound : kStepsPerRound,
                     larger(allowed * strictness, gate_.rule.rounding));
      const std::vector<LocalMaximum> maxima = certify(mover, atoms, gap);
      if (gate_.finished() || !mesh_.complete) break;
      // A round that fails shows that the atoms must stand nearer their maxima than the gap suggests.
      strictness /= is_crowded(atoms) ? 2 : 10;
      // After a near miss that is all it takes, and new atoms would only crowd the old.
      if (std::exchange(is_first, false) && gap < kNearMiss * allowed && !is_crowded(atoms)) continue;
      // Moves are judged by the information. Once it cannot tell them apart, adding atoms alone still
      // converges.
      const bool has_tails =
          mover.is_light(*std::min_element(atoms.fit.weights.begin(), atoms.fit.weights.end()));
      const bool flat = !is_crowded(atoms) && atoms.fit.lower - before < kNoGain * allowed &&
                        (has_tails || gap > best_gap / 2);
      if (idle >= kPatienceWhileTight * (is_crowded(atoms) ? 2 : 1) || (flat && has_tails) ||
          ++rounds > kPatience)
        mover.loosen();
      moving = moving && !flat && !mover.is_loose();
      if (gap < kGapProgress * best_gap) {
        best_gap = gap;
        idle = 0;
      }
      add_atoms(mover, atoms, maxima);
    }
    return moving;
  }

  /// Atoms too light to change the information may only have pinned down a multiplier, which stays known
  /// without them.
  void drop_light_atoms(AtomMover& mover, Atoms& atoms) {
    if (!gate_.converged() || gate_.context.stopped() || is_crowded(atoms)) return;
    std::optional<Atoms> heavy = mover.without_light_atoms(atoms);
    if (!heavy) return;
    double gap = 0;
    certify(mover, *heavy, gap);
    if (gap <= gate_.rule.allowed_gap(heavy->fit.lower)) atoms = std::move(*heavy);
  }

  /// Within the tolerance, two close atoms may still stand for one. That matters only where there are few.
  void merge_close_atoms(AtomMover& mover, const Atoms& atoms, bool moving) {
    constexpr double kReaches[] = {0.6, 0.2};  // In standard errors: the bolder first.
    constexpr double kRecoverableLoss = 1e-3;  // What moving the merged atoms may be hoped to win back.
    const double allowed = gate_.rule.allowed_gap(atoms.fit.lower);
    for (const double reach : kReaches) {
      if (!gate_.converged() || gate_.context.stopped() || atoms.sites.size() > kFewAtoms) return;
      Atoms fewer = atoms;
      if (!mover.merge(fewer, reach, kRecoverableLoss)) continue;
      if (moving) mover.polish(fewer, kStepsPerRound, kFirstStrictness * allowed);
      double gap = 0;
      certify(mover, fewer, gap);
      if (gap <= allowed) return;
    }
  }

  Goal goal_;
  const Families& families_;
  Space space_;
  std::span<const PointConstraint> constraints_;
  Mesh mesh_;
  CertificateGate gate_;
  Table points_;
  std::unique_ptr<Channel> rows_;
};

}  // namespace
}  // namespace continuum

Solution solve_continuum(const Domain& domain, const Families& families,
                         std::span<const PointConstraint> constraints, const Goal& goal,
                         const RunContext& context, const Solution* start) {
  Solution found = continuum::ExchangeSearch(domain, families, constraints, goal, context).run(start);
  found.rows.clear();
  return found;
}

}  // namespace pirp
