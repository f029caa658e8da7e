#include "host/expr/array_function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <numeric>

#include "common/invariant.hpp"
#include "host/expr/function.hpp"
#include "host/expr/loop_nest.hpp"
#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

/// Of one intermediate array, which is 2 GB.
constexpr double kMostElements = 1 << 28;
/// A part that uses no input is kept, and not computed again, up to this size.
constexpr double kMostKept = 1 << 24;

int number_of(const Expr& index) { return std::countr_zero(index.indices()); }
bool is_index(const Expr& node) { return node.operands().empty() && node.indices() != 0; }

double size_over(IndexSet indices, const Extents& extents) {
  double size = 1;
  for (; indices != 0; indices &= indices - 1)
    size *= static_cast<double>(extents[std::countr_zero(indices)]);
  return size;
}

/// Steps through a source, if each of the element's two indices is a loop's own, or a constant.
std::optional<Strided> as_strided(const Expr& element, const Extents& extents) {
  const Source& source = *element.source();
  Strided found = source.is_data() ? Strided{.fixed = source.data->values.data()}
                                   : Strided{.place = Strided::Place::kInputs, .offset = source.offset};
  std::array<double, 2> last{};
  for (int axis = 0; axis < 2; ++axis) {
    const Expr& index = element[axis];
    if (!is_index(index) && !index.is_constant()) return {};
    last[axis] = is_index(index) ? static_cast<double>(extents[number_of(index)] - 1) : index.value();
  }
  if (source.place(last[0], last[1]) < 0) return {};
  for (int axis = 0; axis < 2; ++axis) {
    const Index step = axis == 0 ? 1 : source.rows;
    if (is_index(element[axis])) {
      found.steps[number_of(element[axis])] += step;
    } else {
      found.offset += step * static_cast<Index>(last[axis]);
    }
  }
  return found;
}

/// A term as two factors, of which the second is free of an index.
std::vector<Expr> factors_of(const Expr& term, const Expr& index) {
  for (int side = 0; term.is(Op::kMultiply) && side < 2; ++side) {
    if (!term[side].uses_index(index)) return {term[1 - side], term[side]};
  }
  return {term, 1};
}

}  // namespace

class ArrayFunction::Plan {
 public:
  explicit Plan(std::span<const Array> outputs) : views_(outputs.size()), outputs_(outputs.size()) {
    std::map<std::pair<Index, Index>, std::vector<std::size_t>> by_shape;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      by_shape[{outputs[i].shape.rows, outputs[i].shape.columns}].push_back(i);
    for (const auto& [shape, members] : by_shape) {
      const Extents extents{shape.first, shape.second};
      std::vector<Expr> elements;
      for (const std::size_t i : members) elements.push_back(outputs[i].element);
      prepare(elements, extents);
      for (const std::size_t i : members) outputs_[i] = place_of(outputs[i].element, extents);
    }
  }

  std::span<const ArrayView> run(std::span<const double> inputs) {
    for (LoopNest& nest : nests_) nest.run(inputs);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      views_[i] = {outputs_[i].start(inputs), outputs_[i].steps[0], outputs_[i].steps[1]};
    return views_;
  }

  [[nodiscard]] double work() const {
    return std::accumulate(nests_.begin(), nests_.end(), 0.0,
                           [](double total, const LoopNest& nest) { return total + nest.work(); });
  }

 private:
  /// A formula is another array where its indices have other extents.
  using Key = std::pair<std::uint64_t, Extents>;

  static Key key_of(const Expr& node, Extents extents) {
    for (int index = 0; index < kIndices; ++index) extents[index] *= node.indices() >> index & 1;
    return {node.hash(), extents};
  }

  [[nodiscard]] const Strided& place_of(const Expr& node, const Extents& extents) const {
    return known_.at(key_of(node, extents));
  }

  /// Makes room for a formula's values, with its longest index along the memory.
  LoopNest::Target allocate(const Expr& node, const Extents& extents) {
    const double size = size_over(node.indices(), extents);
    if (size > kMostElements) {
      throw InputError(fmt::format("the model needs a matrix of {:.3g} numbers, and one may have {}", size,
                                   kMostElements));
    }
    LoopNest::Target target{storage_.emplace_back(static_cast<std::size_t>(size)).data(), {}};
    Index step = 1;
    for (IndexSet left = node.indices(); left != 0;) {
      const int index = LoopNest::lane_index(left, extents);
      target.steps[index] = std::exchange(step, step * extents[index]);
      left &= ~(IndexSet{1} << index);
    }
    known_[key_of(node, extents)] = {.fixed = target.values, .steps = target.steps};
    return target;
  }

  /// True if it needs no loops of its own.
  bool prepare_plain(const Expr& node, const Extents& extents) {
    if (known_.contains(key_of(node, extents))) return true;
    if (node.operands().empty()) {
      invariant(node.is_constant() || is_index(node), "an array's formula uses no variable");
      double* values = allocate(node, extents).values;
      std::iota(values, values + storage_.back().size(), is_index(node) ? 0 : node.value());
      return true;
    }
    const std::optional<Strided> strided = node.is(kElement) ? as_strided(node, extents) : std::nullopt;
    if (strided) known_[key_of(node, extents)] = *strided;
    if (strided) sources_.push_back(node.source());
    return strided.has_value();
  }

  /// Gives each formula a place in memory. Those with the same loops share a nest, and so their common parts.
  void prepare(std::span<const Expr> nodes, const Extents& extents) {
    std::map<std::pair<IndexSet, bool>, std::vector<Expr>> alike;
    for (const Expr& node : nodes) {
      if (prepare_plain(node, extents)) continue;
      if (node.is(kSum)) {
        prepare_sum(node, extents);
        continue;
      }
      std::vector<Expr>& group = alike[{node.indices(), node.uses(kAnyInput)}];
      if (std::ranges::none_of(group, [&](const Expr& other) { return other.same(node); }))
        group.push_back(node);
    }
    for (auto& [kind, group] : alike) {
      std::erase_if(group, [&](const Expr& node) { return known_.contains(key_of(node, extents)); });
      if (!group.empty()) add_nest(group, group, kind.first, 0, extents);
    }
  }

  void prepare_sum(const Expr& sum, Extents extents) {
    const Expr index = sum.bound_index();
    extents[number_of(index)] = sum.count();
    const IndexSet loops = sum[0].indices();
    const Expr lane = Expr::index(LoopNest::lane_index(loops, extents));
    add_nest({&sum, 1}, factors_of(sum[0], lane), loops, index.indices(), extents);
  }

  void add_nest(std::span<const Expr> results, std::span<const Expr> formulas, IndexSet loops,
                IndexSet summed, const Extents& extents) {
    const bool varies = results[0].uses(kAnyInput);
    const auto comes_earlier = [&](const Expr& node) {
      return node.operands().empty() || node.is(kSum) || node.indices() != loops ||
             known_.contains(key_of(node, extents)) || (node.is(kElement) && as_strided(node, extents)) ||
             (varies && !node.uses(kAnyInput) && size_over(loops, extents) <= kMostKept);
    };
    const auto is_operand = [&](const Expr& node) { return comes_earlier(node) || node.is(kElement); };
    std::vector<Expr> leaves = in_order(formulas, is_operand), earlier;
    std::erase_if(leaves, [&](const Expr& node) { return !is_operand(node) || node.is_constant(); });
    std::vector<bool> gathers;
    for (const Expr& leaf : leaves) {
      gathers.push_back(!comes_earlier(leaf));
      std::ranges::copy(gathers.back() ? leaf.operands() : std::span(&leaf, 1), std::back_inserter(earlier));
    }
    prepare(earlier, extents);

    std::vector<LoopNest::Operand> operands(leaves.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      const Expr& leaf = leaves[i];
      operands[i] = gathers[i] ? LoopNest::Operand{place_of(leaf[0], extents), place_of(leaf[1], extents),
                                                   leaf.source()}
                               : LoopNest::Operand{place_of(leaf, extents)};
    }
    std::vector<LoopNest::Target> targets;
    for (const Expr& result : results) targets.push_back(allocate(result, extents));
    LoopNest nest(loops, summed, extents, compile(formulas, leaves), std::move(operands), std::move(targets));
    if (varies) return nests_.push_back(std::move(nest));
    nest.run({});
  }

  std::map<Key, Strided> known_;
  std::deque<std::vector<double>> storage_;
  std::vector<std::shared_ptr<const Source>> sources_;  ///< Which `known_` points into.
  std::vector<LoopNest> nests_;
  std::vector<ArrayView> views_;
  std::vector<Strided> outputs_;
};

ArrayFunction::ArrayFunction(std::span<const Array> outputs) : plan_(std::make_unique<Plan>(outputs)) {}
ArrayFunction::ArrayFunction(ArrayFunction&&) noexcept = default;
ArrayFunction& ArrayFunction::operator=(ArrayFunction&&) noexcept = default;
ArrayFunction::~ArrayFunction() = default;

std::span<const ArrayView> ArrayFunction::operator()(std::span<const double> inputs) {
  return plan_->run(inputs);
}

double ArrayFunction::work() const { return plan_->work(); }

std::vector<double> values_of(const Array& array, std::span<const double> inputs) {
  ArrayFunction function({&array, 1});
  const ArrayView view = function(inputs)[0];
  const Index rows = larger(array.shape.rows, Index{1});
  std::vector<double> values(array.shape.size());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = view(i % rows, i / rows);
  return values;
}

}  // namespace pirp::expr
