#include "host/cpu/block_drawer.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::cpu {

void RowInterpreter::load(const RowProgram& rows, Index row, const double* point, const double* data,
                          bool is_one_set) {
  const Program& program = rows.program;
  if (std::ssize(registers_) < program.registers) {
    registers_.resize(program.registers);
    scratch_.resize(Index{program.registers} * simd::kBlock);
  }
  simd::Operand* next = registers_.data();
  for (const Slot& slot : std::span(rows.inputs).subspan(row * program.inputs, program.inputs))
    *next++ = {find(slot, point, data), is_one_set || slot.place != Slot::kData};
  for (const double& constant : program.constants) *next++ = {&constant, true};
}

void RowInterpreter::run(const RowProgram& rows, Index row, const double* point, const double* data) {
  load(rows, row, point, data, false);
  simd_.interpret(rows.program.code, registers_.data(), scratch_.data(), width_);
}

void RowInterpreter::run_across(const RowProgram& rows, Index row, const double* point, const double* data,
                                const double* first_input, int count) {
  load(rows, row, point, data, true);
  registers_[0] = {first_input, false};
  simd_.interpret(rows.program.code, registers_.data(), scratch_.data(), count);
}

const double* RowInterpreter::output(const Program& program, int number) {
  const simd::Operand result = registers_[program.outputs[number]];
  if (!result.uniform) return result.values;
  std::ranges::fill(repeated_, *result.values);
  return repeated_.data();
}

BlockDrawer::BlockDrawer(const Simulation& simulation, std::span<const std::uint32_t> sobol_directions,
                         int width)
    : simulation_(simulation),
      program_(*simulation.program),
      sobol_directions_(sobol_directions),
      width_(width),
      interpreter_(program_, width),
      to_normal_{program_.to_normal, 1, {{Slot::kData, 0}}},
      transposed_axes_{program_.axes},
      data_(Index{program_.slots} * width),
      spare_(Index{program_.normals} * width) {
  for (int i = 0; i < program_.normals; ++i) {
    for (int k = 0; k < program_.axes; ++k) transposed_axes_.values.push_back(simulation.axes[k][i]);
  }
}

void BlockDrawer::draw(std::span<const double> source, std::uint64_t seed, std::uint32_t first,
                       double* into) {
  make_noise(seed, first);
  double *const features = slot(program_.first_feature()), *const inputs =
                                                               slot(program_.slots - program_.kept_inputs);
  std::fill(slot(program_.noises()), slot(program_.slots), 0);
  std::fill_n(features, width_, 1);
  for (const DrawStep& step : program_.steps) take_step(step, source.data() + simulation_.features());
  if (simulation_.projection.values.empty()) {
    std::copy(features, inputs, into);
  } else {
    multiply(simulation_.projection, features, into);
  }
  std::copy(inputs, slot(program_.slots), into + Index{simulation_.features()} * width_);
}

void BlockDrawer::multiply(const Table& left, const double* right, double* into) const {
  constexpr int kRows = simd::SampledKernels::kRows;
  for (Index top = 0; top < left.size(); top += kRows) {
    const int rows = static_cast<int>(smaller<Index>(kRows, left.size() - top));
    const double* factors[kRows];
    for (int i = 0; i < rows; ++i) factors[i] = left[top + i].data();
    simd_.multiply(factors, rows, right, left.width, width_, into + top * width_);
  }
}

void BlockDrawer::make_noise(std::uint64_t seed, std::uint32_t first) {
  for (int i = 0; i < program_.noises(); ++i) {
    simd_.noise({sobol_directions_.data(), seed, i}, first, width_, slot(i));
    if (i >= program_.axes + program_.normals) continue;
    interpreter_.run(to_normal_, 0, nullptr, slot(i));
    std::copy_n(interpreter_.output(to_normal_.program, 0), width_, slot(i));
  }
  if (program_.axes == 0) return;
  // With the axes as the rows of U, z + U'(wanted - U z) has the wanted components, and z's others.
  const simd::Kernels& plain = simd::kernels();
  double* const normals = slot(program_.axes);
  multiply(simulation_.axes, normals, spare_.data());
  plain.add_scaled(spare_.data(), Index{program_.axes} * width_, -1, slot(0));
  multiply(transposed_axes_, slot(0), spare_.data());
  plain.add_scaled(spare_.data(), std::ssize(spare_), 1, normals);
}

void BlockDrawer::take_step(const DrawStep& step, const double* point) {
  if (step.usual_cells > 0) return invert(step, point);
  const simd::Kernels& plain = simd::kernels();
  const auto outputs = static_cast<int>(step.program.outputs.size());
  for (Index row = 0; row < step.rows; ++row) {
    interpreter_.run(step, row, point, data_.data());
    for (int k = 0; k < outputs; ++k)
      plain.add_scaled(interpreter_.output(step.program, k), width_, 1,
                       slot(step.outputs[row * outputs + k]));
  }
}

void BlockDrawer::tabulate(const DrawStep& step, Index row, const double* point, int draw) {
  const int cells = cells_in_table(
      *interpreter_.find(step.inputs[row * step.program.inputs + 1], point, data_.data() + draw));
  while (std::ssize(cell_middles_) < cells)
    cell_middles_.push_back(static_cast<double>(cell_middles_.size()) + 0.5);
  cumulative_.assign(cells + 1, 0);
  for (int first = 0; first < cells; first += simd::kBlock) {
    const int count = smaller(simd::kBlock, cells - first);
    interpreter_.run_across(step, row, point, data_.data() + draw, &cell_middles_[first], count);
    std::copy_n(interpreter_.output(step.program, 0), count, &cumulative_[first + 1]);
  }
  std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
}

void BlockDrawer::invert(const DrawStep& step, const double* point) {
  const int inputs = step.program.inputs;
  const auto arguments = [&](Index row) {
    return std::span(step.inputs).subspan(row * inputs + 1, inputs - 1);
  };
  const bool differs_by_draw = std::ranges::count(arguments(0), Slot::kData, &Slot::place) > 0;
  for (Index row = 0; row < step.rows; ++row) {
    const double* const uniforms = slot(step.inputs[row * inputs].index);
    double* const quantiles = slot(step.outputs[row]);
    const bool is_new = row == 0 || !std::ranges::equal(arguments(row), arguments(row - 1));
    for (int draw = 0; draw < width_; ++draw) {
      if (differs_by_draw || (is_new && draw == 0)) tabulate(step, row, point, draw);
      const double total = cumulative_.back(), level = uniforms[draw] * total;
      // A search without branches, since none could be predicted.
      const double* below = cumulative_.data();
      for (Index left = std::ssize(cumulative_) - 1; left > 1; left -= left / 2)
        below += below[left / 2] <= level ? left / 2 : 0;
      quantiles[draw] =
          std::abs(total - 1) <= kMostMassError
              ? static_cast<double>(below - cumulative_.data()) + (level - below[0]) / (below[1] - below[0])
              : NAN;
    }
  }
}

}  // namespace pirp::cpu
