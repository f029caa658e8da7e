#include "host/expr/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

/// Each term or entry that is written out takes a register, of which a program has 65,535.
constexpr Index kMostWrittenOut = 20'000;

Expr look_up_from(std::span<const Expr> entries, const Expr& index, std::size_t first) {
  const std::size_t half = entries.size() / 2;
  if (half == 0) return entries[0];
  return select(index < static_cast<double>(first + half), look_up_from(entries.first(half), index, first),
                look_up_from(entries.subspan(half), index, first + half));
}

void refuse_long(Index count) {
  if (count <= kMostWrittenOut) return;
  throw InputError(fmt::format(
      "where a sum or an index joins a parameter of interest with a nuisance parameter or a statistic, its "
      "vector may have {} elements, and this one has {}",
      kMostWrittenOut, count));
}

}  // namespace

std::string ArrayShape::text() const {
  const auto counted = [](Index count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  if (rank() < 2) return counted(size(), "element");
  return counted(rows, "row") + " and " + counted(columns, "column");
}

Array Array::of_data(const std::shared_ptr<const DataArray>& data, std::string name) {
  const ArrayShape shape{data->rows, data->columns};
  const Expr column = shape.rank() == 2 ? column_index() : 0;
  return {Expr::element(Source::of_data(data), row_index(), column), shape, std::move(name)};
}

Array Array::of_input(Index offset, ArrayShape shape, Mask mask, std::string name) {
  const auto source =
      Source::of_input(offset, larger(shape.rows, Index{1}), larger(shape.columns, Index{1}), mask);
  return {Expr::element(source, shape.rank() > 0 ? row_index() : 0, shape.rank() > 1 ? column_index() : 0),
          shape, std::move(name)};
}

Array Array::of_entries(std::span<const Expr> entries, std::string name) {
  const Index count = std::ssize(entries);
  if (!std::ranges::all_of(entries, &Expr::is_constant))
    return {look_up(entries, row_index()), {count}, std::move(name)};
  std::vector<double> values(count);
  std::ranges::transform(entries, values.begin(), &Expr::value);
  return of_values(std::move(values), std::move(name));
}

Array Array::of_values(std::vector<double> values, std::string name) {
  const Index count = std::ssize(values);
  return of_data(std::make_shared<DataArray>(DataArray{count, 0, std::move(values)}), std::move(name));
}

Expr Array::at(const Expr& row, const Expr& column) const {
  return substitute(element, {{row_index(), row}, {column_index(), column}});
}

Expr look_up(std::span<const Expr> entries, const Expr& index) { return look_up_from(entries, index, 0); }

Expr by_choices(const Expr& element) {
  const Source& source = *element.source();
  refuse_long(source.rows * source.columns);
  std::vector<Expr> entries;
  for (Index column = 0; column < source.columns; ++column) {
    for (Index row = 0; row < source.rows; ++row)
      entries.push_back(
          Expr::element(element.source(), static_cast<double>(row), static_cast<double>(column)));
  }
  return look_up(entries, element[0] + static_cast<double>(source.rows) * element[1]);
}

Expr unrolled(const Expr& sum) {
  refuse_long(sum.count());
  std::vector<Expr> terms(sum.count());
  for (Index i = 0; i < sum.count(); ++i)
    terms[i] = substitute(sum[0], {{sum.bound_index(), static_cast<double>(i)}});
  return reduce(Op::kAdd, terms);
}

Expr straight_line(const Expr& expr, std::span<const Expr> kept) {
  std::unordered_map<std::uint64_t, Expr> done;
  for (const Expr& part : kept) done.emplace(part.hash(), part);
  const std::function<Expr(const Expr&)> rewrite = [&](const Expr& node) {
    if (node.operands().empty()) return node;
    if (const auto found = done.find(node.hash()); found != done.end()) return found->second;
    if (node.is(kSum)) return done[node.hash()] = rewrite(unrolled(node));
    std::vector<Expr> operands;
    for (const Expr& operand : node.operands()) operands.push_back(rewrite(operand));
    const Expr rebuilt = node.with_operands(operands);
    return done[node.hash()] = rebuilt.is(kElement) ? by_choices(rebuilt) : rebuilt;
  };
  return rewrite(expr);
}

}  // namespace pirp::expr
