#include "host/expr/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/expr/array_algebra.hpp"
#include "host/expr/array_function.hpp"
#include "host/expr/builtins.hpp"

namespace pirp::expr {
namespace {

/// The indices of loops come after the row and the column, and before the spare one.
constexpr int kFirstLoopIndex = 2, kMostLoops = kFreeIndices - 1 - kFirstLoopIndex;

/// Whether a call is undefined where its first argument is negative.
bool needs_sign(const std::string& name, const std::vector<Expr>& arguments) {
  if (name == "^" || name == "pow") return !floor(arguments[1]).same(arguments[1]);
  return name == "sqrt" || (name.starts_with("log") && !name.starts_with("log1p"));
}

/// The reading of one formula, with the definitions that it uses.
class Reader {
 public:
  Reader(const Scope& scope, const Formula& source, std::vector<Check>* checks,
         std::map<std::string, Array>& defined)
      : scope_(scope), source_(source), checks_(checks), defined_(defined) {}

  Array read(const Syntax& tree) {
    if (scope_.extension && !locals_.contains(tree.name)) {
      if (const std::optional<Expr> meaning = scope_.extension(tree)) return {*meaning};
    }
    if (tree.kind == Syntax::kNumber) return {tree.number};
    if (tree.kind == Syntax::kName) return named(tree.name);
    Array result = called(tree);
    if (result.element.size() > kMaxFormulaSize)
      source_.fail(fmt::format("written out, it has over {} terms and operations", kMaxFormulaSize));
    if (result.shape.size() > kMaxElements)
      source_.fail(fmt::format("a matrix may have {} elements, and {} has {}", kMaxElements, result.name,
                               result.shape.text()));
    return result;
  }

 private:
  Array named(const std::string& name) {
    if (const auto found = locals_.find(name); found != locals_.end()) return found->second;
    if (const auto found = scope_.names.find(name); found != scope_.names.end())
      return {found->second, {}, name};
    if (const auto found = scope_.arrays.find(name); found != scope_.arrays.end()) return found->second;
    if (const auto found = scope_.definitions.find(name); found != scope_.definitions.end()) {
      const Formula& formula = *found->second;
      if (!defined_.contains(name)) {
        Array meaning = Reader(scope_, formula, checks_, defined_).read(formula.tree);
        meaning.name = name;
        defined_[name] = std::move(meaning);
      }
      return defined_[name];
    }
    if (name == "pi") return {std::numbers::pi};
    if (name == "e") return {std::numbers::e};
    if (name == "inf") return {kInfinity};
    source_.fail(name == "n" ? "n has no value: list it in the file, as in n = [10, 100], or pass `n`"
                             : fmt::format("\"{}\" cannot be used here", name));
  }

  Array called(const Syntax& tree) {
    if (tree.name == kLoop) return loop(tree);
    if (tree.name == kIndexing) return indexed(tree);
    if (tree.name == kSlice)
      source_.fail("only a sample can be sliced; take a part of a vector as in [v[i] for i in 2:5]");
    const std::vector<Array> arguments = arguments_of(tree);
    if (tree.name == kList) return list(arguments);
    if (const auto found = scope_.functions.find(tree.name); found != scope_.functions.end())
      return found->second(arguments, source_);
    const ArrayAlgebra algebra(source_, scope_.keeps_sums, repeats());
    if (tree.name == "@") return algebra.product(arguments[0], arguments[1]);
    if (arguments.size() == 1) {
      if (std::optional<Array> result = algebra.call(tree.name, arguments[0])) return *result;
    }
    return element_by_element(tree.name, arguments);
  }

  /// In a branch of if_else, an index matters only where that branch is taken.
  std::vector<Array> arguments_of(const Syntax& call) {
    const Expr outer = guard_;
    std::vector<Array> arguments;
    for (const Syntax& argument : call.arguments) {
      if (call.name == "if_else" && !arguments.empty() && arguments[0].shape.rank() == 0)
        guard_ = select(arguments[0].element, arguments.size() == 1 ? outer : 0,
                        arguments.size() == 1 ? 0 : outer);
      arguments.push_back(read(argument));
    }
    guard_ = outer;
    return arguments;
  }

  [[nodiscard]] Array element_by_element(const std::string& name, const std::vector<Array>& arrays) const {
    const auto found = builtins().find(name);
    const bool takes_array = std::ranges::count(ArrayAlgebra::function_names(), name) > 0;
    if (found == builtins().end() && !takes_array) source_.fail(name + "(...) cannot be used here");
    if (const std::size_t wanted = takes_array ? 1 : found->second.arguments; arrays.size() != wanted)
      source_.fail(fmt::format("{} takes {} argument(s), not {}", name, wanted, arrays.size()));
    std::vector<Expr> arguments(arrays.size());
    std::ranges::transform(arrays, arguments.begin(), &Array::element);
    Expr& first = arguments[0];
    if (needs_sign(name, arguments) && !first.operands().empty() && !first.is(kElement) &&
        first.uses(scope_.forgiving) && !first.uses(~(scope_.forgiving | kAnyIndex))) {
      first = select(-kEdgeRounding <= first, max(first, 0), first);
    }
    Array result = common_shape(arrays, source_);
    result.element = found->second.make(arguments);
    return result;
  }

  [[nodiscard]] Array list(const std::vector<Array>& entries) const {
    const ArrayShape shape = entries[0].shape;
    std::vector<Expr> elements;
    for (const Array& entry : entries) {
      if (entry.shape != shape || shape.rank() == 2)
        source_.fail("a list holds numbers, or else vectors of one length, which are the rows of a matrix");
      elements.push_back(entry.at(column_index()));
    }
    if (shape.rank() == 0) return Array::of_entries(elements, "the list");
    return {look_up(elements, row_index()), {std::ssize(entries), shape.rows}, "the list"};
  }

  /// The vector first, first + 1, ..., last.
  Array range(const Syntax& tree) {
    const double first = read(tree.arguments[0]).element.value(),
                 last = read(tree.arguments[1]).element.value();
    if (first != std::floor(first) || last != std::floor(last))
      source_.fail("the ends of a range must be whole numbers, and use only constants");
    if (!(first <= last && last - first < kMaxLength))
      source_.fail(
          fmt::format("the range {}:{} must ascend, through {} values at most", first, last, kMaxLength));
    return {first + row_index(), {static_cast<Index>(last - first) + 1}, fmt::format("{}:{}", first, last)};
  }

  Array loop(const Syntax& tree) {
    const Syntax& over = tree.arguments[2];
    const Array values = over.name == kRange ? range(over) : read(over);
    if (values.shape.rank() == 0)
      source_.fail("a loop runs over a range such as 1:10, a vector, or a matrix's rows");
    if (std::ssize(loops_) == kMostLoops)
      source_.fail(fmt::format("its loops are nested over {} deep", kMostLoops));
    const Expr index = Expr::index(kFirstLoopIndex + static_cast<int>(loops_.size()));
    const std::string& name = tree.arguments[1].name;
    const auto outer = locals_;
    locals_[name] = {values.at(index, row_index()), {values.shape.columns}, name};
    loops_.push_back(values.shape.rows);
    const Array entry = read(tree.arguments[0]);
    loops_.pop_back();
    locals_ = outer;
    if (entry.shape.rank() == 2)
      source_.fail("a loop makes a vector or a matrix, and not a list of matrices");
    return {substitute(entry.element, {{index, row_index()}, {row_index(), column_index()}}),
            {values.shape.rows, entry.shape.rows},
            fmt::format("the loop over {}", values.name)};
  }

  [[nodiscard]] double repeats() const {
    double count = 1;
    for (const Index length : loops_) count *= static_cast<double>(length);
    return count;
  }

  Array indexed(const Syntax& tree) {
    const Array whole = read(tree.arguments[0]);
    if (whole.shape.rank() < std::ssize(tree.arguments) - 1) {
      source_.fail(whole.shape.rank() == 0
                       ? fmt::format("{} is one number, so it takes no index",
                                     whole.name.empty() ? "this" : whole.name)
                       : fmt::format("{} is a vector, so it takes one index", whole.name));
    }
    Array part{.name = fmt::format("the part of {}", whole.name)};
    std::array<Expr, 2> places;
    for (int axis = 0; axis < whole.shape.rank(); ++axis) {
      const Index length = axis == 0 ? whole.shape.rows : whole.shape.columns;
      const bool is_all = axis + 1 == std::ssize(tree.arguments) || tree.arguments[axis + 1].name == kRange;
      const Array place =
          is_all ? Array{row_index(), {length}} : checked(read(tree.arguments[axis + 1]), whole, length);
      places[axis] = place.at(part.shape.rows == 0 ? row_index() : column_index());
      (part.shape.rows == 0 ? part.shape.rows : part.shape.columns) = place.shape.rows;
      if (!is_all && place.shape.rank() > 0) part.name = place.name;
    }
    part.element = whole.at(places[0], places[1]);
    // Where no check can report a bad index, it has to spoil the value.
    for (const Expr& valid : std::exchange(unreported_, {})) part.element = select(valid, part.element, NAN);
    return part;
  }

  /// An index from 1, as one from 0.
  Array checked(Array index, const Array& whole, Index length) {
    if (index.shape.rank() == 2) source_.fail("an index is a number or a vector");
    const Expr given = index.element, last = static_cast<double>(length);
    const Expr valid = select(guard_, (1 <= given) * (given <= last) * equal(given, floor(given)), 1);
    const std::string demand =
        fmt::format("an index of {} must be a whole number from 1 to {}", whole.name, length);
    if (!valid.uses(~kAnyIndex)) {
      refuse_any(valid, index, demand);
    } else if (checks_ != nullptr && valid.indices() == 0) {
      checks_->push_back({valid, given, demand});
    } else {
      unreported_.push_back(valid);
    }
    if (!guard_.is(1)) index.element = clamp(given, 1, last);
    // The index of a loop over 1:10 comes out bare, and so walks along memory.
    const bool counts_from_one = index.element.is(Op::kAdd) && index.element[0].is(1);
    index.element = counts_from_one ? index.element[1] : index.element - 1;
    return index;
  }

  /// Throws if an index that uses only constants and loops is ever invalid.
  void refuse_any(const Expr& valid, const Array& index, const std::string& demand) const {
    Expr faults = 1 - valid, total = times(faults, index.element);
    for (int k = -1; k < std::ssize(loops_); ++k) {
      const Expr loop = k < 0 ? row_index() : Expr::index(kFirstLoopIndex + k);
      if (!faults.uses_index(loop) && !total.uses_index(loop)) continue;
      const Index count = k < 0 ? index.shape.rows : loops_[k];
      // Of the outermost loop that is left, one faulty value is kept, so that the message can show it.
      Expr any = faults;
      for (int later = k + 1; later < std::ssize(loops_); ++later)
        any = Expr::sum(Expr::index(kFirstLoopIndex + later), loops_[later], any);
      const std::vector<double> counts = values_of({substitute(any, {{loop, row_index()}}), {count}});
      const auto first = std::ranges::find_if(counts, [](double found) { return found != 0; });
      if (first == counts.end()) return;
      const Substitution there = {{loop, static_cast<double>(first - counts.begin())}};
      faults = substitute(faults, there);
      total = substitute(total, there);
    }
    if (!faults.is(0)) source_.fail(fmt::format("{}, but it is {}", demand, total.value()));
  }

  const Scope& scope_;
  const Formula& source_;
  std::vector<Check>* checks_;
  std::map<std::string, Array>& defined_;
  std::map<std::string, Array> locals_;
  std::vector<Index> loops_;  ///< The length of each that is being read, the outermost first.
  Expr guard_ = 1;            ///< Where the part that is being read is used.
  std::vector<Expr> unreported_;
};

}  // namespace

std::string Check::complaint(double found, std::optional<Index> row, const std::string& place) const {
  return fmt::format("{}, but it is {}{}{}{}", demand,
                     std::isnan(found) ? "undefined" : fmt::format("{:.10g}", found),
                     row ? fmt::format(" in row {}", *row + 1) : "", place.empty() ? "" : " at ", place);
}

Array common_shape(std::span<const Array> arguments, const Formula& source) {
  const Array* first = nullptr;
  for (const Array& argument : arguments) {
    if (argument.shape.rank() == 0) continue;
    if (first == nullptr) first = &argument;
    if (argument.shape == first->shape) continue;
    source.fail(fmt::format(
        "{} has {}, but {} has {}{}", first->name, first->shape.text(), argument.name, argument.shape.text(),
        argument.shape.rank() != first->shape.rank() ? "; their matrix product is written with @" : ""));
  }
  return first == nullptr ? Array{} : *first;
}

Array Scope::array(const Syntax& tree, const Formula& source, std::vector<Check>* checks) const {
  std::map<std::string, Array> defined;
  return Reader(*this, source, checks, defined).read(tree);
}

Expr Scope::expression(const Syntax& tree, const Formula& source) const {
  const Array found = array(tree, source);
  if (found.shape.rank() > 0)
    source.fail(fmt::format("one number is needed here, but {} has {}", found.name, found.shape.text()));
  return found.element;
}

double Scope::number(const Formula& formula) const { return numbers(formula, 0)[0]; }

std::vector<double> Scope::numbers(const Formula& formula, Index count) const {
  const Array found = count == 0 ? Array{expression(formula)} : array(formula.tree, formula);
  if (found.element.uses(~kAnyIndex)) formula.fail("only constants and n may be used");
  if (found.shape.rank() > 0 && found.shape != ArrayShape{count})
    formula.fail(fmt::format("{} has {}, but {} are needed", found.name, found.shape.text(), count));
  std::vector<double> values = found.element.is_constant()
                                   ? std::vector(larger(count, Index{1}), found.element.value())
                                   : values_of(found);
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    formula.fail("the value is not a number");
  return values;
}

void Scope::set(const std::string& name, Array array) {
  array.name = name;
  if (array.shape.rank() == 0) {
    names[name] = array.element;
  } else {
    arrays[name] = std::move(array);
  }
}

std::vector<std::string> function_names() {
  std::vector<std::string> names = ArrayAlgebra::function_names();
  for (const auto& entry : builtins()) names.push_back(entry.first);
  names.insert(names.end(), {"@", kSlice, kIndexing, kList, kLoop, kRange});
  return names;
}

}  // namespace pirp::expr
