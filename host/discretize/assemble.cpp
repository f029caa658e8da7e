// The channel is a sum over the nodes of what is hidden, of a product of the chain's laws:
//
//     P(column | row) = sum over terms of  scale(row, segment, term) * cell(row, segment, term, column).
//
// A segment is a run of columns in which only the last output varies. Whatever does not vary along it goes
// into the stage, which runs once for it. Whatever does not depend on the row is tabulated here, as features.
#include "host/discretize/assemble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace pirp::model {
namespace {

/// A stage with more registers than this crowds a GPU thread.
constexpr int kCheapRegisters = 48;

using Dimensions = std::vector<const Dimension*>;

Mask variables_of(const Dimensions& dimensions, Variable weight) {
  Mask mask = Mask{1} << weight;
  for (const Dimension* d : dimensions)
    mask |= d->variable.mask() | (d->is_parameter() ? 0 : d->width().mask());
  return mask;
}

void move_to(const Dimension& dimension, Index node, Values& at) {
  const int variable = index_of(dimension.variable);
  at[variable] = dimension.nodes.positions[node];
  if (variable >= kFirstOutput) at[variable + kMaxOutputs] = dimension.nodes.widths[node];
}

void append(Table& table, const Function& features, const Values& at) {
  table.width = features.outputs();
  table.values.resize(table.values.size() + table.width);
  features(at, std::span(table.values).last(table.width));
}

/// Adds up first the terms that lie within each mask in turn, so that each such sum can be hoisted whole.
Expr regrouped(const Expr& sum, std::initializer_list<Mask> masks) {
  std::vector<Expr> terms = summands(sum);
  Expr total = 0;
  for (const Mask mask : masks) {
    Expr part = 0;
    const auto is_within = [&](const Expr& term) { return !term.uses(~mask); };
    for (const Expr& term : terms) {
      if (is_within(term)) part += term;
    }
    std::erase_if(terms, is_within);
    total += part;
  }
  for (const Expr& term : terms) total += term;
  return total;
}

/// exp(log_mass), with the logarithms among its terms taken out as factors.
Expr exponential(const Expr& log_mass) {
  if (log_mass.is(Op::kLog)) return log_mass[0];
  if (log_mass.is(Op::kAdd) && log_mass[1].is(Op::kLog)) return exponential(log_mass[0]) * log_mass[1][0];
  return exp(log_mass);
}

/// Walks the nodes of some dimensions in lexicographic order, leaving out those beyond a known support.
class NodeProduct {
 public:
  NodeProduct(Dimensions dimensions, Mask known) : dimensions_(std::move(dimensions)) {
    for (const Dimension* d : dimensions_) {
      const auto usable = [&](const Expr& end, double otherwise) {
        return end.uses(~known) ? otherwise : end;
      };
      const std::vector<Expr> ends = {usable(d->support.low, -kInfinity), usable(d->support.high, kInfinity)};
      trims_ |= d == dimensions_.back() && !(ends[0].is_constant() && ends[1].is_constant());
      bounds_.emplace_back(ends);
      known |= d->variable.mask();
    }
  }

  /// Whether the last dimension's range depends on the others.
  [[nodiscard]] bool trims() const { return trims_; }

  [[nodiscard]] std::pair<Index, Index> range(std::size_t level, const Values& at) const {
    const std::vector<double>& positions = dimensions_[level]->nodes.positions;
    double ends[2];
    bounds_[level](at, ends);
    return {std::ranges::lower_bound(positions, ends[0]) - positions.begin(),
            std::ranges::upper_bound(positions, ends[1]) - positions.begin()};
  }

  /// Visits each combination of the first `levels`, with its log weight and the slowest level that has moved.
  void walk(std::size_t levels, const std::function<void(Values&, double, std::size_t&)>& visit) const {
    Values at{};
    std::size_t moved = 0;
    const std::function<void(std::size_t, double)> descend = [&](std::size_t level, double log_weight) {
      if (level == levels) return visit(at, log_weight, moved);
      for (auto [node, end] = range(level, at); node < end; ++node) {
        move_to(*dimensions_[level], node, at);
        moved = std::min(moved, level);
        descend(level + 1, log_weight + dimensions_[level]->nodes.log_weights[node]);
      }
    };
    descend(0, 0);
  }

 private:
  Dimensions dimensions_;
  std::vector<Function> bounds_;
  bool trims_ = false;
};

class Assembler {
 public:
  Assembler(const std::vector<Dimension>& dimensions, int parameters) : rows_(first_variables(parameters)) {
    for (const Role role : {Role::kAveraged, Role::kTarget, Role::kHidden}) {
      for (const Dimension& d : dimensions) {
        if (d.role == role) (role == Role::kHidden ? hidden_ : shown_).push_back(&d);
      }
    }
    segments_ = variables_of({shown_.begin(), shown_.end() - 1}, kSegmentWeight);
    terms_ = variables_of(hidden_, kTermWeight);
    columns_ = variables_of({shown_.back()}, kColumnWeight);
  }

  Assembly run(const std::vector<Factor>& factors) {
    write_formulas(factors);
    compile_cell();
    const std::vector<Expr> for_segment = parts_within(stage_, segments_),
                            for_term = parts_within(stage_, terms_);
    list_terms(Function(for_term));
    list_columns(Function(for_segment));

    ChannelProgram& program = result_.program;
    std::vector<Expr> inputs;
    for (int i = 0; (rows_ >> i) != 0; ++i) inputs.push_back(Expr::variable(i));
    const auto compile_stage = [&](std::vector<Expr> all) {
      all.insert(all.end(), for_segment.begin(), for_segment.end());
      all.insert(all.end(), for_term.begin(), for_term.end());
      program.stage = compile(stage_, all);
    };
    compile_stage(inputs);
    // The stage runs for every segment and term, so the host works out what depends on the row alone.
    inputs = parts_within(stage_, rows_);
    if (!inputs.empty() &&
        (program.segments.size() * program.terms > 2 || program.stage.registers > kCheapRegisters)) {
      compile_stage(inputs);
      result_.row_features = Function(inputs);
    }
    const auto varies = [&](const Expr& e) { return e.uses(segments_); };
    program.factored = program.terms == 1 && program.segments.size() > 1 && shared_features_ && !trimmed_ &&
                       std::none_of(stage_.begin() + 1, stage_.end(), varies);
    return std::move(result_);
  }

 private:
  void write_formulas(const std::vector<Factor>& factors) {
    const Dimension& last = *shown_.back();
    const auto in_cell = [&](const Factor& f) {
      return f.variable.uses(columns_) || f.log_mass.uses(columns_) || f.valid.uses(columns_) ||
             f.band.low.uses(columns_) || f.band.high.uses(columns_);
    };
    const bool weighted = std::ranges::any_of(last.nodes.log_weights, [](double w) { return w != 0; });
    Expr log_cell = weighted ? Expr::variable(kColumnWeight) : 0;
    Expr log_scale = (shown_.size() > 1 ? Expr::variable(kSegmentWeight) : 0) +
                     (hidden_.empty() ? 0 : Expr::variable(kTermWeight));
    for (const Factor& factor : factors) (in_cell(factor) ? log_cell : log_scale) += factor.log_mass;
    Expr scale = exponential(regrouped(log_scale, {rows_, segments_, terms_}));
    cell_ = exponential(regrouped(log_cell, {rows_, ~columns_, columns_, columns_ | segments_}));
    // A law is judged only where the outputs before it are possible.
    SymbolicInterval band;
    for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor) {
      const bool is_last = factor->variable.same(last.variable);
      Expr& mass = in_cell(*factor) && !is_last ? cell_ : scale;
      if (is_last) band = factor->band;
      mass =
          select(factor->valid, select(is_last ? 1 : factor->band.contains(factor->variable), mass, 0), NAN);
    }
    stage_ = {scale, band.low, band.high};
  }

  void compile_cell() {
    features_ = parts_within({&cell_, 1}, columns_ | segments_);
    std::erase_if(features_, [&](const Expr& e) { return !e.uses(columns_); });
    // A feature that differs between segments takes memory for every column, so it has to save real work.
    const auto is_costly = [&](const Expr& e) {
      if (!e.uses(segments_)) return false;
      std::vector<Expr> inputs = parts_within({&e, 1}, columns_);
      std::ranges::copy(parts_within({&e, 1}, segments_), std::back_inserter(inputs));
      return std::ranges::any_of(compile({&e, 1}, inputs).code,
                                 [](const Instruction& i) { return i.op >= Op::kExp; });
    };
    shared_features_ = std::ranges::none_of(features_, is_costly);
    if (shared_features_) features_ = parts_within({&cell_, 1}, columns_);

    // Only what lies outside the features has to be carried.
    Substitution hidden;
    for (const Expr& feature : features_)
      hidden.emplace_back(feature, Expr::variable(kColumnWeight) + static_cast<double>(hidden.size()));
    const Expr outline = substitute(cell_, hidden);
    std::vector<Expr> inputs = parts_within({&outline, 1}, ~columns_);
    stage_.insert(stage_.end(), inputs.begin(), inputs.end());
    inputs.insert(inputs.end(), features_.begin(), features_.end());
    result_.program.cell = compile({&cell_, 1}, inputs);
  }

  void list_terms(const Function& features) {
    ChannelProgram& program = result_.program;
    program.terms = 0;
    NodeProduct(hidden_, 0).walk(hidden_.size(), [&](Values& at, double log_weight, std::size_t&) {
      if (++program.terms > kMaxTerms)
        throw CannotDiscretize(fmt::format("what is integrated out needs over {} nodes", kMaxTerms));
      at[kTermWeight] = log_weight;
      append(program.term_features, features, at);
    });
  }

  void add_features(const Function& features, Index first, Index end, Values& at) {
    ChannelProgram& program = result_.program;
    const Dimension& last = *shown_.back();
    std::vector<double> row(features.outputs());
    program.column_features.resize(row.size());
    for (Index node = first; node < end; ++node) {
      move_to(last, node, at);
      at[kColumnWeight] = last.nodes.log_weights[node];
      features(at, row);
      program.positions.push_back(last.nodes.positions[node]);
      for (std::size_t k = 0; k < row.size(); ++k) program.column_features[k].push_back(row[k]);
    }
  }

  void list_columns(const Function& segment_features) {
    const NodeProduct product(shown_, 0);
    const std::size_t outer = shown_.size() - 1;
    trimmed_ = product.trims();
    Index columns = 0;
    product.walk(outer, [&](Values& at, double, std::size_t&) {
      const auto [first, end] = product.range(outer, at);
      refuse_wide(static_cast<double>(columns += std::max<Index>(end - first, 1)));
    });

    ChannelProgram& program = result_.program;
    const Function column_features(features_);
    Values anywhere{};
    if (shared_features_)
      add_features(column_features, 0, std::ssize(shown_.back()->nodes.positions), anywhere);
    const auto averaged =
        static_cast<std::size_t>(std::ranges::count(shown_, Role::kAveraged, &Dimension::role));
    const auto nuisances = static_cast<std::size_t>(std::ranges::count_if(shown_, &Dimension::is_parameter));
    result_.groups.width = static_cast<int>(averaged);
    program.block_weights.clear();
    Segment segment{0, 0, 0, -1, -1};
    product.walk(outer, [&](Values& at, double log_weight, std::size_t& moved) {
      const auto [first, end] = product.range(outer, at);
      if (first >= end) return;
      if (segment.block < 0 || moved < nuisances) {
        ++segment.block;
        program.block_weights.push_back(1);
        for (const Dimension* d : std::span(shown_).first(nuisances)) {
          const auto node = std::ranges::lower_bound(d->nodes.positions, at[index_of(d->variable)]);
          program.block_weights.back() *= std::exp(d->nodes.log_weights[node - d->nodes.positions.begin()]);
        }
      }
      if (segment.group < 0 || moved < averaged) {
        ++segment.group;
        for (const Dimension* d : std::span(shown_).first(averaged))
          result_.groups.values.push_back(at[index_of(d->variable)]);
      }
      moved = outer;
      segment.first_column += std::exchange(segment.length, static_cast<std::int32_t>(end - first));
      segment.first_feature = shared_features_ ? static_cast<std::int32_t>(first) : segment.first_column;
      program.segments.push_back(segment);
      at[kSegmentWeight] = log_weight;
      append(program.segment_features, segment_features, at);
      if (!shared_features_) add_features(column_features, first, end, at);
    });
    if (program.segments.empty()) throw CannotDiscretize("the statistics have no possible value");
  }

  Dimensions shown_, hidden_;  ///< The slowest first.
  Mask rows_, segments_, terms_, columns_;
  Expr cell_;
  std::vector<Expr> stage_, features_;
  bool shared_features_ = true, trimmed_ = false;
  Assembly result_;
};

}  // namespace

void refuse_wide(double columns) {
  if (columns <= kMaxColumns) return;
  throw CannotDiscretize(
      fmt::format("the channel needs over {} columns; narrow the ranges, lower n or raise tol", kMaxColumns));
}

Assembly assemble(const std::vector<Dimension>& dimensions, const std::vector<Factor>& factors,
                  int parameters) {
  return Assembler(dimensions, parameters).run(factors);
}

}  // namespace pirp::model
