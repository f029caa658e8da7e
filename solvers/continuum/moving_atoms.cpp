// The exchange method for a prior whose atoms are few enough to be put in their true places.
#include <algorithm>

#include "solvers/continuum/exchange.hpp"

namespace pirp::continuum {
namespace {

/// A maximum becomes an atom if it passes the information by this share of the gap.
constexpr double kViolation = 1e-2;
/// Maxima that are so many standard errors apart are one.
constexpr double kSameMaximum = 0.063;
/// A new atom starts with this share of the mean weight.
constexpr double kNewWeight = 0.02;

/// After so many idle rounds the fits are loosened, and in several ranges, after the second number, clusters
/// take over.
constexpr int kPatienceWhileTight = 4, kPatienceInSeveralRanges = 7;
/// A round that raises the information by less than this share of the allowed gap has gained nothing.
constexpr double kNoGain = 1e-2;
constexpr int kStepsPerRound = 30;
/// At first, atoms are moved to within this share of the allowed gap of their maxima. A round that fails
/// shows that they must stand nearer than the gap suggests, by the second figure.
constexpr double kFirstStrictness = 0.2, kTightening = 10;
/// A gap of up to so many times the allowed one is a near miss.
constexpr double kNearMiss = 4;

/// Of more atoms than this, nobody reads the places one by one. In several ranges they get only a few rounds.
constexpr std::size_t kFewAtoms = 100;
constexpr int kRoundsForMany = 3;

class MovingAtoms {
 public:
  MovingAtoms(const Exchange& exchange, AtomMover& mover, const FullScan& full_scan)
      : exchange_(exchange), gate_(exchange.gate), mover_(mover), full_scan_(full_scan) {}

  bool run(Atoms& atoms) {
    if (!take_rounds(atoms)) return false;
    drop_light_atoms(atoms);
    merge_close_atoms(atoms);
    return true;
  }

 private:
  /// Offers the atoms with their bound over the whole domain, and returns the maxima that beat them.
  std::vector<LocalMaximum> certify(const Atoms& atoms, double& gap) {
    const double lower = atoms.fit.lower, allowed = gate_.rule.allowed_gap(lower);
    DomainScan& scan = full_scan_(exchange_.pricing.scores(atoms.fit));
    is_scanned_ = scan.mesh().complete;
    Exchange::Maxima maxima = exchange_.find_maxima(
        scan, atoms.fit, atoms.sites, exchange_.aim_at(lower, Exchange::kMaximaPrecision * allowed));
    gap = exchange_.offer("climb", atoms.sites, atoms.fit, maxima.upper);
    std::erase_if(maxima.all, [&](const LocalMaximum& maximum) {
      return maximum.value <= lower + larger(allowed / 2, kViolation * gap);
    });
    return std::move(maxima.all);
  }

  void add_atoms(Atoms& atoms, const std::vector<LocalMaximum>& maxima) {
    if (maxima.empty()) return;
    std::vector<Site> sites = atoms.sites;
    std::vector<double> weights = atoms.fit.weights;
    for (const LocalMaximum& maximum : exchange_.distinct(maxima, atoms.fit, kSameMaximum)) {
      sites.push_back(maximum.site);
      weights.push_back(kNewWeight / static_cast<double>(atoms.sites.size()));
    }
    std::optional<Atoms> grown = mover_.weigh(std::move(sites), weights, atoms.fit.multipliers);
    if (grown) atoms = std::move(*grown);
  }

  [[nodiscard]] bool would_clusters_do_better(const Atoms& atoms, int rounds, int idle) const {
    const bool is_crowded = atoms.sites.size() > (rounds < kRoundsForMany ? kCrowd : kFewAtoms);
    return exchange_.space.domain.free_axes().size() > 1 &&
           (is_crowded || has_wide_tails(atoms.fit) || idle > kPatienceInSeveralRanges);
  }

  /// False if it gives way to clusters.
  bool take_rounds(Atoms& atoms) {
    double gap = 0, best_gap = kInfinity, strictness = kFirstStrictness;

    for (int idle = 0, rounds = 0; idle < Exchange::kPatience; ++idle, ++rounds) {
      if (would_clusters_do_better(atoms, rounds, idle)) return false;
      const double allowed = gate_.rule.allowed_gap(atoms.fit.lower), before = gate_.best().lower;
      if (moving_) mover_.polish(atoms, kStepsPerRound, larger(allowed * strictness, gate_.rule.rounding));
      const std::vector<LocalMaximum> maxima = certify(atoms, gap);
      if (gate_.finished() || !is_scanned_) break;
      strictness /= kTightening;
      // After a near miss that is all it takes, and new atoms would only crowd the old.
      if (rounds == 0 && gap < kNearMiss * allowed) continue;
      // Moves are judged by the information. Once it cannot tell them apart, adding atoms alone still
      // converges.
      const bool has_tails = mover_.is_light(std::ranges::min(atoms.fit.weights));
      const bool flat = atoms.fit.lower - before < kNoGain * allowed && (has_tails || gap > best_gap / 2);
      if (flat && moving_ && certify_with_other_multipliers(atoms)) break;
      if (idle >= kPatienceWhileTight || (flat && has_tails) || rounds > Exchange::kPatience) mover_.loosen();
      moving_ = moving_ && !flat && !mover_.is_loose();
      if (gap < Exchange::kGapProgress * best_gap) {
        best_gap = gap;
        idle = 0;
      }
      add_atoms(atoms, maxima);
    }
    return true;
  }

  /// The atoms may be right, and only their multipliers wrong. True if so.
  bool certify_with_other_multipliers(Atoms& atoms) {
    if (exchange_.pricing.excesses().empty()) return false;
    Atoms heavy = mover_.without_light_atoms(atoms).value_or(atoms);
    heavy.fit.multipliers = mover_.stationary_multipliers(heavy);
    double gap = 0;
    certify(heavy, gap);
    if (gate_.converged()) atoms = std::move(heavy);
    return gate_.converged();
  }

  /// Atoms too light to change the information may only have pinned down a multiplier, which stays known
  /// without them.
  void drop_light_atoms(Atoms& atoms) {
    if (!gate_.converged() || gate_.context.stopped()) return;
    std::optional<Atoms> heavy = mover_.without_light_atoms(atoms);
    if (!heavy) return;
    double gap = 0;
    certify(*heavy, gap);
    if (gap <= gate_.rule.allowed_gap(heavy->fit.lower)) atoms = std::move(*heavy);
  }

  /// Within the tolerance, two close atoms may still stand for one. That matters only where there are few.
  void merge_close_atoms(const Atoms& atoms) {
    constexpr double kReaches[] = {0.6, 0.2};  // In standard errors: the bolder first.
    constexpr double kRecoverableLoss = 1e-3;  // What moving the merged atoms may be hoped to win back.
    const double allowed = gate_.rule.allowed_gap(atoms.fit.lower);
    for (const double reach : kReaches) {
      if (!gate_.converged() || gate_.context.stopped() || atoms.sites.size() > kFewAtoms) return;
      Atoms fewer = atoms;
      if (!mover_.merge(fewer, reach, kRecoverableLoss)) continue;
      if (moving_) mover_.polish(fewer, kStepsPerRound, kFirstStrictness * allowed);
      double gap = 0;
      certify(fewer, gap);
      if (gap <= allowed) return;
    }
  }

  const Exchange& exchange_;
  CertificateGate& gate_;
  AtomMover& mover_;
  const FullScan& full_scan_;
  bool is_scanned_ = true;  ///< The last scan was complete.
  bool moving_ = true;      ///< Moving the atoms still helps.
};

}  // namespace

bool exchange_atoms(const Exchange& exchange, AtomMover& mover, const FullScan& full_scan, Atoms& atoms) {
  return MovingAtoms(exchange, mover, full_scan).run(atoms);
}

}  // namespace pirp::continuum
