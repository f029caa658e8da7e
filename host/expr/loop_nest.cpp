#include "host/expr/loop_nest.hpp"

#include <algorithm>
#include <bit>

namespace pirp::expr {

using simd::kBlock;

int LoopNest::lane_index(IndexSet loops, const Extents& extents) {
  // Data lie along their rows, which the lowest index mostly numbers, so a long enough one is not passed
  // over.
  const auto worth = [&](int index) { return smaller(extents[index], Index{kBlock}); };
  int best = loops == 0 ? 0 : std::countr_zero(loops);
  for (; loops != 0; loops &= loops - 1) {
    if (worth(std::countr_zero(loops)) > worth(best)) best = std::countr_zero(loops);
  }
  return best;
}

LoopNest::LoopNest(IndexSet loops, IndexSet summed, const Extents& extents, Program program,
                   std::vector<Operand> operands, std::vector<Target> targets)
    : lane_(lane_index(loops, extents)),
      length_(loops == 0 ? 1 : extents[lane_]),
      is_streaming_(length_ > simd::kCachedLength),
      summed_(summed),
      extents_(extents),
      program_(std::move(program)),
      operands_(std::move(operands)),
      targets_(std::move(targets)),
      registers_(program_.registers),
      scratch_(static_cast<std::size_t>(program_.registers + 1) * kBlock) {
  // The summed index is bound, and so the highest. It varies fastest, which keeps its target in the cache.
  for (int index = kIndices; index-- > 0;) {
    if (index != lane_ && (loops >> index & 1) != 0) outer_.push_back(index);
  }
}

double LoopNest::work() const {
  // Setting up an instruction costs about as much as running it on this many numbers.
  constexpr double kOverhead = 16;
  double total = (static_cast<double>(length_) + kOverhead) * static_cast<double>(program_.code.size() + 1);
  for (const int index : outer_) total *= static_cast<double>(extents_[index]);
  return total;
}

Index LoopNest::offset(const Extents& steps) const {
  Index total = position_[lane_] * steps[lane_];
  for (const int index : outer_) total += position_[index] * steps[index];
  return total;
}

bool LoopNest::advance() {
  for (const int index : outer_) {
    if (++position_[index] < extents_[index]) return true;
    position_[index] = 0;
  }
  return false;
}

simd::Operand LoopNest::load(const Operand& operand, std::span<const double> inputs, int count,
                             double* spare) const {
  const double* values = operand.values.start(inputs) + offset(operand.values.steps);
  const Index step = operand.values.steps[lane_];
  if (!operand.source) {
    if (step == 1 && is_streaming_ && position_[lane_] + 2 * Index{kBlock} <= length_)
      simd::prefetch_next_block(values);
    if (step <= 1) return {values, step == 0};
    for (int i = 0; i < count; ++i) spare[i] = values[i * step];
    return {spare, false};
  }
  const Source& source = *operand.source;
  const double* columns = operand.columns.start(inputs) + offset(operand.columns.steps);
  const double* elements = source.is_data() ? source.data->values.data() : inputs.data() + source.offset;
  const Index column_step = operand.columns.steps[lane_];
  const bool uniform = step == 0 && column_step == 0;
  for (int i = 0; i < (uniform ? 1 : count); ++i) {
    const Index place = source.place(values[i * step], columns[i * column_step]);
    spare[i] = place < 0 ? NAN : elements[place];
  }
  return {spare, uniform};
}

void LoopNest::store(const simd::Operand& result, const Target& target, int count) const {
  double* into = target.values + offset(target.steps);
  const Index step = target.steps[lane_];
  if (step == 1 && !result.uniform) {
    std::copy_n(result.values, count, into);
    return;
  }
  for (int i = 0; i < count; ++i) into[i * step] = result.values[result.uniform ? 0 : i];
}

void LoopNest::add_term(const Target& target, int count) {
  const simd::Operand term = registers_[program_.outputs[0]];
  const double scale = *registers_[program_.outputs[1]].values;
  double* into = target.values + offset(target.steps);
  const Index step = target.steps[lane_];
  const bool is_first = position_[std::countr_zero(summed_)] == 0;
  if ((summed_ >> lane_ & 1) != 0) {
    const double total =
        term.uniform ? count * *term.values : simd::kernels().summarize(term.values, count).sum;
    *into = (is_first ? 0 : *into) + scale * total;
  } else if (step == 1 && !term.uniform) {
    if (is_first) std::fill_n(into, count, 0);
    simd::kernels().add_scaled(term.values, count, scale, into);
  } else {
    for (int i = 0; i < count; ++i)
      into[i * step] = (is_first ? 0 : into[i * step]) + scale * term.values[term.uniform ? 0 : i];
  }
}

void LoopNest::run(std::span<const double> inputs) {
  const simd::Kernels& kernels = simd::kernels();
  for (std::size_t i = 0; i < program_.constants.size(); ++i)
    registers_[program_.inputs + i] = {&program_.constants[i], true};
  for (position_[lane_] = 0; position_[lane_] < length_; position_[lane_] += kBlock) {
    const int count = static_cast<int>(smaller(length_ - position_[lane_], Index{kBlock}));
    do {
      for (std::size_t i = 0; i < operands_.size(); ++i)
        registers_[i] = load(operands_[i], inputs, count, &scratch_[i * kBlock]);
      kernels.interpret(program_.code, registers_.data(), scratch_.data(), count);
      if (summed_ != 0) {
        add_term(targets_[0], count);
        continue;
      }
      for (std::size_t i = 0; i < targets_.size(); ++i)
        store(registers_[program_.outputs[i]], targets_[i], count);
    } while (advance());
  }
}

}  // namespace pirp::expr
