#include "host/sampled/program_builder.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "common/invariant.hpp"
#include "host/expr/logarithm.hpp"
#include "host/sampled/nuisance_nodes.hpp"

namespace pirp::sampled {
namespace {

/// So many of a data set's normal numbers are turned to where the points differ.
constexpr Index kMostAxes = 8;
/// Until the program is finished, a data slot holds its kind above this bit.
constexpr int kKindShift = 27;
/// Stands for log 0 in a matrix product, where 0 times minus infinity must be 0.
constexpr double kLowestLog = -700;

Expr with_finite_logarithms(const Expr& formula) {
  return rewritten(formula, kAnyInput, [](const Expr& node) {
    if (!node.is(Op::kLog) && !node.is(Op::kLog1p)) return node;
    return max(node, kLowestLog);
  });
}

/// The logarithm of a chance near 0 or 1 keeps its digits, which a low rank of the coefficients depends on.
Expr with_exact_logarithms(const Expr& formula) {
  return rewritten(formula, kPointSide, [](const Expr& node) {
    // A longer sum is over nodes. Nothing in it cancels, and looking would take the square of its length.
    constexpr std::size_t kMostSummands = 16;
    if (node.is(Op::kLog) && !node.uses(kDataSide))
      return max(summands(node[0]).size() > kMostSummands ? node : log_magnitude(node[0]), kLowestLog);
    if (node.is(Op::kLog1p) && node[0].is(Op::kNegate)) return max(log_magnitude(1 - node[0][0]), kLowestLog);
    return node.is(Op::kLog1p) ? max(node, kLowestLog) : node;
  });
}

/// The library's log Gamma runs one lane at a time. This is its recurrence up to x + 8, and then Stirling's
/// series, which is right to 1e-11.
Expr with_fast_log_gamma(const Expr& formula) {
  constexpr int kShift = 8;
  // Adding this and taking it away again leaves a whole number.
  constexpr double kRounding = 0x1.8p52;
  return rewritten(formula, kDataSide, [](const Expr& node) {
    if (!node.is(Op::kLgamma)) return node;
    const Expr &x = node[0], far = x + kShift, inverse = 1 / far, small = square(inverse);
    Expr passed = x;
    for (int k = 1; k < kShift; ++k) passed *= x + k;
    const Expr series = inverse * (1. / 12 - small * (1. / 360 - small * (1. / 1260 - small * (1. / 1680))));
    const Expr positive =
        (far - 0.5) * log(far) - far + std::log(2 * std::numbers::pi) / 2 + series - log(passed);
    // A count beyond its support has no mass. No law takes any other negative number.
    return select(0 < x, positive, select(equal(x + kRounding - kRounding, x), kInfinity, NAN));
  });
}

Index rows_in(const Expr& formula, const Plate& plate) {
  return formula.uses_index(row_index()) ? plate.rows : 0;
}

/// The parts of some formulas for which `is_leaf` holds, but for constants.
std::vector<Expr> leaves_of(const Expr& formula, const std::function<bool(const Expr&)>& is_leaf) {
  std::vector<Expr> leaves = in_order({&formula, 1}, is_leaf);
  std::erase_if(leaves, [&](const Expr& node) { return !is_leaf(node) || node.is_constant(); });
  return leaves;
}

/// From a list for each input or output to one for each row.
template <class T>
std::vector<T> by_rows(const std::vector<std::vector<T>>& lists, Index rows) {
  std::vector<T> all;
  for (Index row = 0; row < rows; ++row) {
    for (const std::vector<T>& list : lists) all.push_back(list[row]);
  }
  return all;
}

std::vector<std::int32_t> indices_of(const std::vector<Slot>& slots) {
  std::vector<std::int32_t> indices(slots.size());
  std::ranges::transform(slots, indices.begin(), &Slot::index);
  return indices;
}

}  // namespace

ProgramBuilder::ProgramBuilder(RandomVectors vectors)
    : vectors(std::move(vectors)), constant_feature_(this->vectors.add(RandomVector::kFeature, {})) {
  coefficients_.push_back({0});
}

void ProgramBuilder::add_term(const Expr& log_density, const Plate& plate, bool separates) {
  invariant(!sloped_count_, "the terms come before the draws");
  std::vector<Term> products;
  Expr remainder = 0;
  if (separates) {
    separate_term(log_density, 1, plate, products, remainder);
  } else {
    for (const Expr& term : summands(log_density)) remainder += term.uses(kPointSide) ? term : 0;
  }
  for (const Term& term : products) add_product(term, plate);
  if (remainder.uses(kPointSide)) add_remainder(with_fast_log_gamma(flattened(remainder)), plate);
}

/// The term counts only where the guard, which is on the data's side, is 1.
void ProgramBuilder::separate_term(const Expr& whole, const Expr& guard, const Plate& plate,
                                   std::vector<Term>& products, Expr& remainder) {
  const Expr any_data = Array::of_input(0, {}, kDataSide, {}).element;
  for (const Expr& term : summands(whole)) {
    if (!term.uses(kPointSide)) continue;
    if (term.is(Op::kSelect) && !term[0].uses(kPointSide)) {
      separate_term(term[1], select(term[0], guard, 0), plate, products, remainder);
      separate_term(term[2], select(term[0], 0, guard), plate, products, remainder);
      continue;
    }
    const std::optional<std::vector<Term>> parts = separate(term, any_data, kAnyIndex);
    if (!parts) remainder += select(guard, term, 0);
    for (const Term& part : parts.value_or(std::vector<Term>())) {
      const Expr feature = select(guard, part.feature, 0);
      const auto known =
          std::ranges::find_if(products, [&](const Term& other) { return other.feature.same(feature); });
      if (known == products.end()) {
        products.push_back({feature, part.coefficient});
      } else {
        known->coefficient += part.coefficient;
      }
    }
  }
}

void ProgramBuilder::add_product(const Term& term, const Plate& plate) {
  if (!term.coefficient.uses(kPointSide)) return;
  const Expr coefficient = with_exact_logarithms(term.coefficient),
             feature = with_finite_logarithms(term.feature);
  const auto copies = static_cast<double>(plate.copies);
  if (!feature.uses(kDataSide))
    return coefficients_.push_back({times(copies * feature, coefficient), plate.rows, 0, true});
  // Where the coefficient is the same in all rows, their features add up.
  const Index rows = rows_in(coefficient, plate), first = vectors.size_of(RandomVector::kFeature);
  feature_steps_.push_back(step(vectors.add(RandomVector::kFeature, {rows}), feature, plate));
  coefficients_.push_back({coefficient, rows, first});
  features_.push_back({copies * feature, plate.rows, first, rows == 0});
}

void ProgramBuilder::add_remainder(const Expr& remainder, const Plate& plate) {
  const std::vector<Expr> leaves =
      leaves_of(remainder, [](const Expr& node) { return !node.uses(kDataSide) || !node.uses(kPointSide); });
  std::vector<std::vector<Slot>> inputs;
  std::vector<std::vector<std::int32_t>> sloped;
  std::vector<Expr> varying;
  for (const Expr& leaf : leaves) {
    inputs.push_back(leaf.uses(kDataSide) ? kept_slots_of(leaf, plate) : slots_of(leaf, plate));
    if (!leaf.uses(kPointSide)) continue;
    varying.push_back(leaf);
    sloped.push_back(indices_of(inputs.back()));
  }
  std::vector<Expr> slopes = derivatives(remainder, varying);
  for (Expr& slope : slopes) slope = select(abs(slope) < kInfinity, slope, 0);
  remainders_.push_back({compile({&remainder, 1}, leaves), plate.size(), by_rows(inputs, plate.size())});
  remainder_slopes_.push_back(
      {compile(slopes, leaves), plate.size(), remainders_.back().inputs, by_rows(sloped, plate.size())});
}

Index ProgramBuilder::point_slot(const Expr& formula, Index rows) {
  const auto [known, is_new] = point_slots_.try_emplace({formula.hash(), rows, 1}, slot_count_);
  if (is_new) {
    slot_entries_.push_back({formula, rows, slot_count_});
    slot_count_ += larger(rows, Index{1});
  }
  return known->second;
}

std::vector<Slot> ProgramBuilder::slots_of(const Expr& leaf, const Plate& plate) {
  const Index rows = rows_in(leaf, plate);
  std::vector<double> offsets(plate.row_count());
  Slot first{Slot::kPoint, 0};
  Index copy_step = 0;
  if (RandomVectors::is_element(leaf)) {
    const RandomVector& vector = vectors.of(leaf);
    first = {Slot::kData, static_cast<std::int32_t>((vector.kind << kKindShift) + vector.start)};
    copy_step = vector.plate.copies > 1 ? vector.plate.row_count() : 0;
    offsets = values_of({leaf[0], {plate.rows}});
    // An index that is out of range lies in a branch that is not taken.
    for (double& offset : offsets) offset = leaf.source()->place(offset, 0) < 0 ? 0 : offset;
  } else {
    if (rows > 0) std::iota(offsets.begin(), offsets.end(), 0);
    if (leaf.uses(kPointSide)) {
      first.index = static_cast<std::int32_t>(point_slot(leaf, rows));
    } else {
      const auto [known, is_new] =
          constant_slots_.try_emplace({leaf.hash(), rows, 1}, std::ssize(constants_));
      if (is_new) std::ranges::copy(values_of({leaf, {rows}}), std::back_inserter(constants_));
      first = {Slot::kConstant, static_cast<std::int32_t>(known->second)};
    }
  }
  std::vector<Slot> slots;
  for (Index copy = 0; copy < plate.copies; ++copy) {
    for (const double offset : offsets)
      slots.push_back({first.place, static_cast<std::int32_t>(first.index + copy * copy_step +
                                                              static_cast<Index>(offset))});
  }
  return slots;
}

/// What uses the data alone is worked out once, when they are drawn.
std::vector<Slot> ProgramBuilder::kept_slots_of(const Expr& leaf, const Plate& plate) {
  const Plate own{rows_in(leaf, plate), plate.copies};
  const auto [known, is_new] = kept_.try_emplace({leaf.hash(), own.rows, own.copies});
  if (is_new) {
    known->second = vectors.add(RandomVector::kKept, own);
    feature_steps_.push_back(step(known->second, leaf, own));
  }
  std::vector<Slot> slots = slots_of(known->second, plate);
  for (Slot& slot : slots) slot.index -= RandomVector::kKept << kKindShift;
  return slots;
}

DrawStep ProgramBuilder::step(const Expr& target, const Expr& value, const Plate& plate,
                              std::span<const Expr> first_inputs) {
  const Expr flat = with_fast_log_gamma(flattened(value));
  std::vector<Expr> leaves = leaves_of(
      flat, [](const Expr& node) { return !node.uses(kDataSide) || RandomVectors::is_element(node); });
  for (const Expr& first : first_inputs)
    std::erase_if(leaves, [&](const Expr& leaf) { return leaf.same(first); });
  leaves.insert(leaves.begin(), first_inputs.begin(), first_inputs.end());
  std::vector<std::vector<Slot>> inputs;
  inputs.reserve(leaves.size());
  for (const Expr& leaf : leaves) inputs.push_back(slots_of(leaf, plate));
  return {{compile({&flat, 1}, leaves), plate.size(), by_rows(inputs, plate.size()),
           indices_of(slots_of(target, plate))}};
}

void ProgramBuilder::add_draw(const Expr& target, const Expr& value, const Plate& plate) {
  if (!sloped_count_) sloped_count_ = slot_count_;
  draws_.push_back(step(target, value, plate));
}

void ProgramBuilder::add_inversion(const Expr& target, const Expr& mass, const Expr& uniform,
                                   const Expr& cells, int usual_cells, const Plate& plate) {
  if (!sloped_count_) sloped_count_ = slot_count_;
  draws_.push_back(step(target, mass, plate, std::array{uniform, cells}));
  draws_.back().usual_cells = usual_cells;
}

void ProgramBuilder::require_defined(const Expr& drawn, const Plate& plate) {
  add_draw(constant_feature_, select(-1 < abs(drawn), 0, NAN), plate);
}

std::vector<MapEntry> ProgramBuilder::point_entries() const {
  std::vector<MapEntry> all = coefficients_;
  for (MapEntry entry : slot_entries_) {
    entry.first += vectors.size_of(RandomVector::kFeature);
    all.push_back(entry);
  }
  return all;
}

SampledProgram ProgramBuilder::finish() const {
  const auto size_of = [&](RandomVector::Kind kind) { return static_cast<int>(vectors.size_of(kind)); };
  const Expr level = Expr::variable(0), score = normal_quantile(level);
  SampledProgram program{.constants = constants_,
                         .normals = size_of(RandomVector::kNormal),
                         .uniforms = size_of(RandomVector::kUniform),
                         .to_normal = compile({&score, 1}, {&level, 1}),
                         .steps = draws_,
                         .features = size_of(RandomVector::kFeature),
                         .kept_inputs = size_of(RandomVector::kKept),
                         .remainders = remainders_,
                         .remainder_slopes = remainder_slopes_,
                         .sloped_inputs = static_cast<int>(sloped_count_.value_or(slot_count_))};
  program.axes = program.normals > 1 ? static_cast<int>(smaller<Index>(program.normals, kMostAxes)) : 0;
  std::ranges::copy(feature_steps_, std::back_inserter(program.steps));

  std::array<int, RandomVector::kKinds> starts{};
  program.slots = program.axes;
  for (int kind = 0; kind < RandomVector::kKinds; ++kind)
    starts[kind] =
        std::exchange(program.slots, program.slots + size_of(static_cast<RandomVector::Kind>(kind)));
  const auto settle = [&](std::int32_t& index) {
    index = starts[index >> kKindShift] + (index & ((1 << kKindShift) - 1));
  };
  for (DrawStep& step : program.steps) {
    std::ranges::for_each(step.outputs, settle);
    for (Slot& slot : step.inputs) {
      if (slot.place == Slot::kData) settle(slot.index);
    }
  }
  return program;
}

}  // namespace pirp::sampled
