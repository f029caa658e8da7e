// A statistic that is not seen becomes a sum over its cells. Those that share no such statistic are
// integrated apart, so a random effect for each row or group costs a sum for each, and not their product.
#include "host/sampled/likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/numerics/not_computable.hpp"
#include "host/sampled/cells.hpp"

namespace pirp::sampled {
namespace {

/// The cells leave out tails of mass exp(-this).
constexpr double kLatentDepth = 13;
/// In t, at level 0.
constexpr double kFirstStep = 0.35;
/// Of densities in the formulas of all sums, each of which takes some of a program's registers.
constexpr double kMostTerms = 8192;
constexpr double kMostTermsInAll = 1 << 18;

/// A link, or one row of it.
struct Node {
  const Link* link;
  Law law;
  Expr drawn;
  bool is_seen;
  int cells = 1;  ///< Unless it is seen.
};

/// The links that are seen, and those that they depend on.
std::vector<Node> needed_nodes(const Chain& chain, bool sees_targets) {
  std::vector<Node> nodes;
  std::set<Index> used;
  for (auto link = chain.links.rbegin(); link != chain.links.rend(); ++link) {
    const bool is_seen = link->role == Role::kAveraged || (sees_targets && link->role == Role::kTarget);
    if (!is_seen && !used.contains(RandomVectors::number_of(link->drawn))) continue;
    nodes.push_back({&*link, link->law, link->drawn, is_seen});
    for (const Expr& element : elements_in(all_of_law(link->law), kDataSide))
      used.insert(RandomVectors::number_of(element));
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// Sets of nodes that are joined through those that are not seen, each in the given order. `key` tells which
/// elements are the same.
std::vector<std::vector<Node>> connected_parts(const std::vector<Node>& nodes,
                                               const std::function<std::uint64_t(const Expr&)>& key) {
  std::vector<std::size_t> leader(nodes.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto root = [&](std::size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::map<std::uint64_t, std::size_t> unseen;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const Expr& element : elements_in(all_of_law(nodes[i].law), kDataSide)) {
      if (const auto parent = unseen.find(key(element)); parent != unseen.end())
        leader[root(i)] = root(parent->second);
    }
    if (!nodes[i].is_seen) unseen[key(nodes[i].drawn)] = i;
  }
  std::map<std::size_t, std::vector<Node>> parts;
  for (std::size_t i = 0; i < nodes.size(); ++i) parts[root(i)].push_back(nodes[i]);
  std::vector<std::vector<Node>> all;
  all.reserve(parts.size());
  for (auto& [first, part] : parts) all.push_back(std::move(part));
  return all;
}

/// Whether each row uses only the same row of what is not seen.
bool is_row_by_row(const std::vector<Node>& part) {
  return std::ranges::all_of(part, [&](const Node& node) {
    const auto is_own_row = [&](const Expr& element) {
      return std::ranges::none_of(part, [&](const Node& other) {
        return !other.is_seen && element.source()->hash == other.drawn.source()->hash &&
               !element.same(other.drawn);
      });
    };
    return node.link->plate == part[0].link->plate &&
           std::ranges::all_of(elements_in(all_of_law(node.law), kDataSide), is_own_row);
  });
}

std::vector<Node> each_row(const std::vector<Node>& part) {
  std::vector<Node> rows;
  for (const Node& node : part) {
    for (Index row = 0; row < node.link->plate.row_count(); ++row) {
      const Substitution there = {{row_index(), static_cast<double>(row)}};
      Law law = node.law.with(there);
      for (Expr* formula :
           {&law.log_density, &law.support.low, &law.support.high, &law.reach.low, &law.reach.high})
        *formula = flattened(*formula);
      for (model::Bump& bump : law.bumps)
        bump = {flattened(bump.centre), flattened(bump.scale), flattened(bump.spread)};
      law.checks.clear();
      rows.push_back({node.link, law, substitute(node.drawn, there), node.is_seen, node.cells});
    }
  }
  return rows;
}

Expr log_density_of(const Node& node, bool may_be_outside) {
  const Law& law = node.law;
  may_be_outside |= law.support.contains(law.variable).uses(kPointSide);
  return substitute(may_be_outside ? law.log_density_anywhere() : law.log_density,
                    {{law.variable, node.drawn}});
}

Expr integrated(std::span<const Node> nodes) {
  Expr seen = 0;
  for (; !nodes.empty() && nodes[0].is_seen; nodes = nodes.subspan(1)) seen += log_density_of(nodes[0], true);
  if (nodes.empty()) return seen;
  const Node& latent = nodes[0];
  const Expr rest = integrated(nodes.subspan(1));
  if (latent.law.determined) return seen + substitute(rest, {{latent.drawn, *latent.law.determined}});
  const Cells cells = Cells::of(latent.law, kLatentDepth).value();
  std::vector<Expr> log_masses, terms;
  for (int k = 0; k < latent.cells; ++k) {
    const Expr log_mass = log_masses.emplace_back(cells.log_mass(k + 0.5, latent.cells));
    terms.push_back(log_mass + substitute(rest, {{latent.drawn, cells.value(k + 0.5, latent.cells)}}));
  }
  return seen + log_sum_exp(terms) - log_sum_exp(log_masses);
}

/// About how many densities integrated() writes out.
double size_of(std::span<const Node> part) {
  double size = 0;
  for (auto node = part.rbegin(); node != part.rend(); ++node) size = (size + 1) * node->cells;
  return size;
}

void refuse_large(const Node& node, int level) {
  if (level > 0) throw numerics::NotComputable("what is integrated out needs too many nodes");
  node.link->source->fail(
      "integrating this out of simulated data takes too many terms; name it in maximize, or give each group "
      "a value of its own");
}

/// How many cells a hidden node gets, and whether each of its values is sure to have one.
std::pair<double, bool> cells_for(const Node& node, const Probes& probes, int level) {
  const Law& law = node.law;
  const std::optional<Cells> cells = Cells::of(law, kLatentDepth);
  if (!cells) return {kInfinity, false};
  const Index rows = node.link->plate.rows;
  const Expr needed = cells->needed(std::ldexp(kFirstStep, -level));
  const double probed = probes.largest(needed, rows);
  if (!law.discrete) return {probed, false};
  // The probes may miss the widest member. A bound costs less than a second level, unless it is far too high.
  const double doubled = std::ldexp(probed, level);
  const double bound = std::floor(smaller(probes.upper_bound(needed, rows),
                                          probes.upper_bound(law.support.high - law.support.low + 1, rows)));
  return probed <= bound && bound <= 2 * doubled ? std::pair(bound, true) : std::pair(doubled, false);
}

}  // namespace

Likelihood likelihood_of(const Chain& chain, const Probes& probes, bool sees_targets, int level) {
  Likelihood found;
  std::vector<Node> nodes = needed_nodes(chain, sees_targets);
  if (std::ranges::none_of(nodes,
                           [&](const Node& node) { return chain.uses_interest(all_of_law(node.law)); }))
    return found;
  for (Node& node : nodes) {
    if (node.is_seen || node.law.determined) continue;
    const auto [cells, is_exact] = cells_for(node, probes, level);
    if (cells > kMostTerms) refuse_large(node, level);
    node.cells = static_cast<int>(larger(1.0, cells));
    found.is_exact &= is_exact;
  }

  double total = 0;
  const auto add = [&](const std::vector<Node>& part, const Plate& plate) {
    const double size = size_of(part);
    total += size * static_cast<double>(plate.row_count());
    if (size > kMostTerms || total > kMostTermsInAll) refuse_large(part[0], level);
    const bool is_plain = part.size() == 1 && part[0].is_seen;
    found.factors.push_back({is_plain ? log_density_of(part[0], false) : integrated(part), plate});
  };
  for (const std::vector<Node>& part : connected_parts(nodes, RandomVectors::number_of)) {
    if (is_row_by_row(part)) {
      add(part, part[0].link->plate);
      continue;
    }
    Index rows = 0;
    for (const Node& node : part) rows += node.link->plate.row_count();
    if (static_cast<double>(rows) > kMostTerms) refuse_large(part[0], level);
    for (const std::vector<Node>& group : connected_parts(each_row(part), &Expr::hash))
      add(group, {0, part[0].link->plate.copies});
  }
  return found;
}

}  // namespace pirp::sampled
