// The exchange method for a prior with hundreds of atoms in several ranges.
//
// Such atoms form a lattice, which can shear and slide at a loss far under the tolerance. Newton's method
// would take many short steps to find its one best form, which no bound needs. Here the points stay where
// they are, so each round is a concave problem, and the two or three points around a maximum of R close in on
// it only as far as the gap asks. The gap falls by a little over half in a round.
//
// The maxima are kept from one round to the next, and a coarse scan shows new ones. The full scan has many
// times its points, and runs only once these promise a certificate.
#include <algorithm>
#include <numeric>

#include "solvers/continuum/exchange.hpp"
#include "solvers/continuum/neighbourhoods.hpp"

namespace pirp::continuum {
namespace {

/// In shares of the last gap: how closely a round fits its points, how closely it finds the maxima, and the
/// height above the information under which it does not follow them.
constexpr double kFitShare = 0.06, kPrecisionShare = 0.3, kLevelShare = 0.05;
/// In shares of the allowed gap: the closest fit, the height under which a maximum gets no point, the gap at
/// which the full scan runs, and the height under which that need not find a maximum.
constexpr double kClosestFit = 0.15, kLeastViolation = 0.3, kPromisingGap = 0.8, kHarmlessRipple = 0.8;
/// What the start's gap is taken for.
constexpr double kFirstGap = 1e-2;
/// The full scan also runs after so many idle rounds, since it may show what the coarse one misses.
constexpr int kIdleRoundsPerScan = 5;

/// In standard errors: the radius of a cluster, and the least distance between two summits.
constexpr double kClusterRadius = 1.2, kSummitsApart = 0.9;
/// Searches that come so close seek the same maximum, as far as a round cares.
constexpr double kRoughlySame = 0.7;

/// In shares of the mean weight: what a fit adds to every point at its start, what a new point starts with,
/// and what a point outside every cluster needs to get a search of its own: in a round, and for a
/// certificate.
constexpr double kInteriorWeight = 1e-3, kNewWeight = 0.03, kHeavyWeight = 1.5, kUsedWeight = 0.05;
/// A point is dropped if that moves R by less than this, and it lies under the best by this share of the gap.
constexpr double kIdleInfluence = 3e-3, kIdleDeficit = 0.1;

/// A gap of so many times the best is a setback. It loosens the next fit no further, and from then on a point
/// must matter so many times less to be dropped.
constexpr double kSetback = 10;

struct Member {
  Site site;
  double weight;
};

/// A ceiling allows twice the gain that a search still expects.
double likely_height(const LocalMaximum& maximum) { return std::midpoint(maximum.value, maximum.ceiling); }

/// Sorts into strips along each axis in turn (Leutenegger, Lopez and Edgington, 1997). K is formed a few
/// consecutive rows at a time, and then those share their columns.
void sort_into_tiles(std::span<Member> members, std::span<const int> axes) {
  constexpr std::size_t kTile = 4;
  std::ranges::sort(members, {}, [&](const Member& member) { return member.site.at[axes[0]]; });
  if (axes.size() == 1) return;
  const double tiles = std::ceil(static_cast<double>(members.size()) / kTile);
  const std::size_t strip = kTile * std::lround(std::pow(tiles, 1 - 1 / static_cast<double>(axes.size())));
  for (std::size_t first = 0; first < members.size(); first += strip)
    sort_into_tiles(members.subspan(first, smaller(strip, members.size() - first)), axes.subspan(1));
}

class ClusterSearch {
 public:
  ClusterSearch(const Exchange& exchange, DomainScan& guide, const FullScan& full_scan)
      : exchange_(exchange),
        space_(exchange.space),
        gate_(exchange.gate),
        guide_(guide),
        full_scan_(full_scan) {}

  void run(Atoms start) {
    sites_ = std::move(start.sites);
    fit_ = std::move(start.fit);
    std::vector<Member> members = all_members();
    // A run that will not finish should still have a useful upper bound.
    double scan_due = std::midpoint(gate_.context.seconds(), gate_.context.time_limit_seconds);
    for (int idle = 1; !gate_.finished(); ++idle) {
      const bool is_last = !fit(std::move(members)) || idle == Exchange::kPatience;
      Exchange::Maxima maxima = explore(with_outliers(summits_, kClusterRadius, kHeavyWeight), kRoughlySame);
      // A closer look often spares a second full scan.
      if (is_promising()) maxima = explore(close_starts(maxima), Exchange::kSurelySame);
      const bool is_late = gate_.context.seconds() > scan_due;
      if (is_promising() || idle % kIdleRoundsPerScan == 0 || is_late || is_last) {
        if (!certify(maxima) || is_last || gate_.finished()) return;
        if (is_late) scan_due = kInfinity;
      }
      // Dropping points lets R rise again where they held it down, so it waits for a round that made
      // progress.
      const bool has_progressed = gap_ < Exchange::kGapProgress * best_gap_;
      if (has_progressed) {
        best_gap_ = gap_;
        idle = 0;
      }
      if (gap_ > kSetback * best_gap_) idle_influence_ /= kSetback;
      members = has_progressed ? used_members() : all_members();
      add_members(std::move(maxima.all), members);
    }
  }

 private:
  [[nodiscard]] double allowed() const { return gate_.rule.allowed_gap(fit_.lower); }

  [[nodiscard]] bool is_promising() const { return gap_ <= kPromisingGap * allowed(); }

  /// False if that fails, which leaves the last prior.
  bool fit(std::vector<Member> members) {
    std::ranges::stable_sort(members, {},
                             [](const Member& member) -> const Point& { return member.site.at; });
    const auto is_same = [](const Member& a, const Member& b) { return a.site.at == b.site.at; };
    members.erase(std::unique(members.begin(), members.end(), is_same), members.end());
    sort_into_tiles(members, space_.domain.free_axes());
    std::vector<Site> sites;
    Fit next{.multipliers = fit_.multipliers};
    for (Member& member : members) {
      sites.push_back(std::move(member.site));
      next.weights.push_back(member.weight + kInteriorWeight / static_cast<double>(members.size()));
    }
    const Table points = places(space_, sites);
    const double rough = kFitShare * smaller(gap_, kSetback * best_gap_);
    fit_weights(*space_.family(points), exchange_.pricing.excesses_at(points),
                {larger(rough, kClosestFit * allowed())}, gate_, next);
    if (!next.within_budgets || !std::isfinite(next.lower)) return false;
    sites_ = std::move(sites);
    fit_ = std::move(next);
    exchange_.offer(nullptr, sites_, fit_, kInfinity);
    return true;
  }

  /// The summits, and the prior's points that lie over `radius` from them all and have over `least` of the
  /// mean weight.
  [[nodiscard]] std::vector<Site> with_outliers(std::vector<Site> summits, double radius,
                                                double least) const {
    const Neighbourhoods around(space_.domain, summits, radius);
    for (std::size_t k = 0; k < sites_.size(); ++k) {
      const bool is_heavy = fit_.weights[k] * static_cast<double>(sites_.size()) > least;
      if (is_heavy && !around.nearest(sites_[k].at)) summits.push_back(sites_[k]);
    }
    return summits;
  }

  /// Clusters flatten R until its maxima may lie much closer than atoms would, and each is beside a point in
  /// use.
  [[nodiscard]] std::vector<Site> close_starts(const Exchange::Maxima& maxima) const {
    std::vector<Site> known;
    known.reserve(maxima.all.size());
    for (const LocalMaximum& maximum : maxima.all) known.push_back(maximum.site);
    return with_outliers(std::move(known), Exchange::kSurelySame, kUsedWeight);
  }

  /// With no claim to have found them all.
  Exchange::Maxima explore(std::vector<Site> starts, double same_within) {
    const double scale = larger(gap_, allowed());
    SearchAim aim = exchange_.aim_at(fit_.lower + kLevelShare * scale, kPrecisionShare * scale);
    aim.same_within = same_within;
    aim.is_thorough = false;
    Exchange::Maxima maxima = exchange_.find_maxima(guide_, fit_, std::move(starts), aim);
    double highest = fit_.upper;
    for (const LocalMaximum& maximum : maxima.all) highest = larger(highest, likely_height(maximum));
    gap_ = highest - fit_.lower;
    gate_.context.trace("cluster", fit_.lower, highest, std::ssize(sites_));
    return maxima;
  }

  /// Replaces the maxima by those of the full scan. False if there can be none.
  bool certify(Exchange::Maxima& maxima) {
    DomainScan& scan = full_scan_(exchange_.pricing.scores(fit_));
    maxima = exchange_.find_maxima(
        scan, fit_, close_starts(maxima),
        exchange_.aim_at(fit_.lower + kHarmlessRipple * allowed(), Exchange::kMaximaPrecision * allowed()));
    gap_ = exchange_.offer("climb", sites_, fit_, maxima.upper);
    // The rounds before may have missed a maximum, so their gaps are no mark for those to come.
    if (gap_ < Exchange::kGapProgress * best_certified_gap_) {
      best_certified_gap_ = gap_;
      best_gap_ = kInfinity;
    }
    return maxima.upper < kInfinity;
  }

  [[nodiscard]] std::vector<Member> all_members() const {
    std::vector<Member> members;
    members.reserve(sites_.size());
    for (std::size_t k = 0; k < sites_.size(); ++k) members.push_back({sites_[k], fit_.weights[k]});
    return members;
  }

  [[nodiscard]] std::vector<Member> used_members() const {
    std::vector<Member> members;
    for (std::size_t k = 0; k < sites_.size(); ++k) {
      const bool is_idle = !fit_.curvatures.empty() &&
                           fit_.weights[k] * fit_.curvatures[k] < idle_influence_ &&
                           fit_.deficits[k] > kIdleDeficit * gap_;
      if (!is_idle) members.push_back({sites_[k], fit_.weights[k]});
    }
    return members;
  }

  /// Keeps the maxima as summits, and adds those that beat every point.
  void add_members(std::vector<LocalMaximum> maxima, std::vector<Member>& members) {
    std::erase_if(maxima, [&](const LocalMaximum& maximum) {
      return maximum.next.empty() || maximum.ceiling < fit_.lower - gap_;
    });
    for (LocalMaximum& maximum : maxima) maximum.site.at = maximum.next;
    const double level = larger(fit_.upper, fit_.lower + kLeastViolation * allowed());
    summits_.clear();
    for (const LocalMaximum& maximum : exchange_.distinct(std::move(maxima), fit_, kSummitsApart)) {
      summits_.push_back(maximum.site);
      if (likely_height(maximum) > level)
        members.push_back({maximum.site, kNewWeight / static_cast<double>(sites_.size())});
    }
  }

  const Exchange& exchange_;
  const Space& space_;
  CertificateGate& gate_;
  DomainScan& guide_;
  const FullScan& full_scan_;
  std::vector<Site> sites_;  ///< The prior's points, in the order of the fit.
  Fit fit_;
  std::vector<Site> summits_;  ///< Where the last round found maxima.
  double best_gap_ = kInfinity, best_certified_gap_ = kInfinity;
  double idle_influence_ = kIdleInfluence;
  double gap_ = kFirstGap;  ///< As far as the last search could tell.
};

}  // namespace

void exchange_clusters(const Exchange& exchange, DomainScan& guide, const FullScan& full_scan, Atoms start) {
  ClusterSearch(exchange, guide, full_scan).run(std::move(start));
}

}  // namespace pirp::continuum
