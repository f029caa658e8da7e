// From a domain to its prior: the scans, the first atoms, and which exchange method takes them on.
#include <algorithm>

#include "pirp/error.hpp"
#include "solvers/continuum.hpp"
#include "solvers/continuum/cheapest_points.hpp"
#include "solvers/continuum/exchange.hpp"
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

/// In several ranges, a mesh whose edges are so many times as long shows whether the atoms are crowded, when
/// it is solved to this tolerance.
constexpr double kCoarseness = 2.5, kCoarseTolerance = 2e-2;

std::vector<Site> sites_of(const Table& points) {
  std::vector<Site> sites;
  for (Index i = 0; i < points.size(); ++i) sites.push_back({to_point(points[i])});
  return sites;
}

/// A scan, and all that takes its scale from it.
struct Setting {
  Setting(const Space& space, DomainScan& scan, std::span<const PointConstraint> constraints,
          const Budgets& budgets, const Goal& goal, const RunContext& context)
      : scan(scan),
        pricing(constraints, budgets),
        gate(StopRule::of(goal.tolerance, scan.rows().shape().largest_entropy), context),
        mover(space, pricing, gate),
        exchange{space, pricing, gate, scan.rows().shape().outputs} {}

  DomainScan& scan;
  Pricing pricing;
  CertificateGate gate;
  AtomMover mover;
  Exchange exchange;
};

class ContinuumSearch {
 public:
  ContinuumSearch(const Domain& domain, const Families& families,
                  std::span<const PointConstraint> constraints, const Goal& goal, const RunContext& context,
                  const Solution* start)
      : goal_(goal),
        families_(families),
        space_{domain, families.on_host},
        constraints_(constraints),
        context_(context),
        start_(start) {}

  Solution run() {
    std::optional<Solution> found = space_.domain.free_axes().size() > 1 ? from_coarse_scan() : std::nullopt;
    return found ? std::move(*found) : from_full_scan();
  }

 private:
  /// In several ranges the full scan is too large to solve on, so it only checks a prior that a coarse one
  /// leads to. Nothing where that would not pay, or cannot be done.
  std::optional<Solution> from_coarse_scan() {
    DomainScan coarse = make_scan(kCoarseness);
    const Mesh& mesh = coarse.mesh();
    const auto full_size =
        static_cast<Index>(static_cast<double>(mesh.points.size()) * std::pow(kCoarseness, mesh.ranges));
    if (!mesh.complete || full_size > most_mesh_points(mesh.ranges, context_)) return {};
    const PointCosts costs(coarse.points(), constraints_);
    Budgets budgets;
    try {
      budgets = Budgets(costs.constraints, coarse.points().size());
    } catch (const InputError&) {
      return {};  // More points may yet meet the budgets.
    }
    if (budgets.bars_rows()) return {};

    Setting setting(space_, coarse, constraints_, budgets, goal_, context_);
    std::optional<Atoms> atoms = from_start(setting);
    const std::optional<Solution> rough =
        atoms ? std::nullopt : std::optional(solve_on_mesh(setting, kCoarseTolerance));
    if (rough) atoms = atoms_of(*rough, setting);
    const bool is_crowded =
        has_wide_tails(atoms->fit) || (atoms->sites.size() > kCrowd && count_clusters(*atoms) > kCrowd);
    if (!is_crowded && full_size < kLargeMesh) return {};
    if (!is_crowded && rough) atoms = from_mesh(setting, kLargeMeshTolerance, &*rough);

    std::optional<DomainScan> full;
    const FullScan full_scan = [&](const Objective& objective) -> DomainScan& {
      const Family& family = families_.for_scan;
      return full ? *full
                  : full.emplace(make_mesh(space_.domain, family, context_, 1, objective), family, context_);
    };
    Solution found = exchange(setting, full_scan, std::move(*atoms), is_crowded);
    found.is_scanned = full && full->mesh().complete;
    return found;
  }

  Solution from_full_scan() {
    DomainScan scan = make_scan(1);
    const Mesh& mesh = scan.mesh();
    const PointCosts costs(scan.points(), constraints_);
    const Budgets budgets(costs.constraints, scan.points().size());
    if (budgets.bars_rows()) return at_lowest_cost(scan, costs, budgets);

    Setting setting(space_, scan, constraints_, budgets, goal_, context_);
    std::optional<Atoms> atoms = from_start(setting);
    const bool is_large = mesh.ranges > 1 && scan.points().size() > kLargeMesh;
    if (!atoms)
      atoms = from_mesh(setting, !mesh.complete ? kMeshToleranceForSweeps
                                 : is_large     ? kLargeMeshTolerance
                                                : kMeshTolerance);
    Solution found = exchange(
        setting, [&](const Objective&) -> DomainScan& { return scan; }, std::move(*atoms), false);
    found.is_scanned = mesh.complete;
    return found;
  }

  [[nodiscard]] Solution exchange(Setting& setting, const FullScan& full_scan, Atoms atoms,
                                  bool is_crowded) const {
    setting.exchange.offer(nullptr, atoms.sites, atoms.fit, kInfinity);
    try {
      if (setting.scan.mesh().complete &&
          (is_crowded || !exchange_atoms(setting.exchange, setting.mover, full_scan, atoms)))
        exchange_clusters(setting.exchange, setting.scan, full_scan, std::move(atoms));
    } catch (const Stopped&) {
      if (!setting.gate.finished()) throw;
    }
    Solution found = setting.gate.close();
    found.multipliers = setting.pricing.stated(found.multipliers);
    return with_mean_costs(std::move(found), constraints_);
  }

  [[nodiscard]] DomainScan make_scan(double coarseness) const {
    Mesh mesh = make_mesh(space_.domain, families_.for_scan, context_, coarseness);
    for (const PointConstraint& constraint : constraints_)
      add_cheapest_points(constraint, space_, context_, mesh);
    return {std::move(mesh), families_.for_scan, context_};
  }

  /// A budget at its lowest cost is no price but a smaller domain: separate points, a curve or a region.
  Solution at_lowest_cost(DomainScan& scan, const PointCosts& costs, const Budgets& budgets) {
    Solution on_mesh = solve_points(scan.points(), scan.rows(), constraints_, goal_, context_);
    const auto allowed = [&](const auto& edge) {
      return !budgets.barred(edge.first) && !budgets.barred(edge.second);
    };
    const bool has_region = std::ranges::any_of(scan.mesh().edges, allowed);
    // In several ranges the cheapest points may form a curve, which no edge follows.
    if (!has_region && scan.mesh().ranges < 2) return on_mesh;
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
    Solution found = solve_continuum(region, families_, priced, goal_, context_);
    if (!has_region && found.lower <= on_mesh.upper &&
        found.upper <= on_mesh.lower + goal_.tolerance * smaller(1.0, on_mesh.lower))
      return on_mesh;
    for (std::size_t c = 0; c < constraints_.size(); ++c) {
      if (priced_at[c] >= 0) on_mesh.multipliers[c] = found.multipliers[priced_at[c]];
    }
    found.multipliers = on_mesh.multipliers;
    return with_mean_costs(std::move(found), constraints_);
  }

  /// A neighbouring problem's atoms, if they are nearly right for this one.
  std::optional<Atoms> from_start(Setting& setting) const {
    if (start_ == nullptr || start_->points.size() == 0 || start_->points.width != space_.dimensions())
      return std::nullopt;
    std::vector<Site> sites = sites_of(start_->points);
    for (Site& site : sites) {
      for (std::size_t j = 0; j < site.at.size(); ++j) {
        const std::vector<double>& listed = space_.domain.axes[j].values;
        if (!listed.empty() && !std::binary_search(listed.begin(), listed.end(), site.at[j]))
          return std::nullopt;
      }
      if (!project(space_.domain, site.at)) return std::nullopt;
    }
    std::optional<Atoms> atoms = setting.mover.weigh(std::move(sites), start_->weights,
                                                     std::vector<double>(setting.pricing.excesses().size()));
    if (!atoms) return atoms;
    const double upper = std::ranges::max(setting.scan.values(setting.pricing.scores(atoms->fit)));
    ++setting.gate.sweeps;
    return upper - atoms->fit.lower < kCloseStart * smaller(1.0, upper) ? atoms : std::nullopt;
  }

  Solution solve_on_mesh(Setting& setting, double tolerance, const Solution* start = nullptr) const {
    const bool textbook = goal_.method == Method::kBlahutArimoto;
    const Goal rough{std::max({goal_.tolerance, tolerance, textbook ? kMeshToleranceForSweeps : 0}),
                     goal_.method};
    Solution found = solve_points(setting.scan.points(), setting.scan.rows(), constraints_, rough,
                                  context_.for_auxiliary_solve(), start);
    setting.gate.sweeps += found.sweeps;
    setting.gate.newton_steps += found.newton_steps;
    return found;
  }

  [[nodiscard]] Atoms atoms_of(const Solution& on_mesh, const Setting& setting) const {
    Atoms atoms{sites_of(on_mesh.points),
                {on_mesh.weights, setting.pricing.scaled(on_mesh.multipliers), on_mesh.lower}};
    space_.family(on_mesh.points)->mix(on_mesh.weights, atoms.fit.mixture);
    return atoms;
  }

  [[nodiscard]] double merge_reach() const { return kMeshMergeReach * std::sqrt(space_.dimensions()); }

  [[nodiscard]] std::size_t count_clusters(const Atoms& atoms) const {
    const std::vector<int> stands_for =
        representatives(*space_.family(places(space_, atoms.sites)), atoms.fit.mixture,
                        falling_order(atoms.fit.weights), cosine_at(merge_reach()));
    std::size_t count = 0;
    for (int k = 0; k < std::ssize(stands_for); ++k) count += stands_for[k] == k ? 1 : 0;
    return count;
  }

  Atoms from_mesh(Setting& setting, double tolerance, const Solution* start = nullptr) const {
    Atoms atoms = atoms_of(solve_on_mesh(setting, tolerance, start), setting);
    // An atom between points of the mesh shows as weight on several of them.
    AtomMover& mover = setting.mover;
    const double affordable = kCloseStart * smaller(1.0, atoms.fit.lower);
    for (const double reach : {merge_reach(), merge_reach() / 2}) {
      if (context_.stopped() || mover.merge(atoms, reach, affordable)) return atoms;
    }
    return mover.weigh(atoms.sites, atoms.fit.weights, atoms.fit.multipliers).value_or(atoms);
  }

  Goal goal_;
  const Families& families_;
  Space space_;
  std::span<const PointConstraint> constraints_;
  const RunContext& context_;
  const Solution* start_;
};

}  // namespace
}  // namespace continuum

Solution solve_continuum(const Domain& domain, const Families& families,
                         std::span<const PointConstraint> constraints, const Goal& goal,
                         const RunContext& context, const Solution* start) {
  Solution found = continuum::ContinuumSearch(domain, families, constraints, goal, context, start).run();
  found.rows.clear();
  return found;
}

}  // namespace pirp
