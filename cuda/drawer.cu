#include "cuda/drawer.cuh"
#include "cuda/libraries.hpp"

namespace pirp::cuda {
namespace {

/// All the slots of some blocks.
struct Slots {
  double* values;
  Index first_block;
  int count, width, blocks_each;

  [[nodiscard]] __device__ double* of(Index data_set) const {
    return values + data_set / width * count * width + data_set % width;
  }
  [[nodiscard]] __device__ Index source_of(Index data_set) const {
    return (first_block + data_set / width) / blocks_each;
  }
};

/// A job is one slot of one data set.
struct Begin {
  Slots slots;
  const std::uint32_t* sobol_directions;
  std::uint64_t seed;
  Index first_source;
  int normals, noises, first_feature;

  __device__ void operator()(const Machine& machine, Index job) const {
    const auto slot = static_cast<int>(job / slots.width % slots.count);
    const Index block = slots.first_block + job / slots.width / slots.count;
    double value = slot == first_feature ? 1 : 0;
    if (slot < noises) {
      const NoiseStream stream(sobol_directions, child_seed(seed, first_source + block / slots.blocks_each),
                               slot);
      value = stream.uniform(stream.digits(
          static_cast<std::uint32_t>(block % slots.blocks_each * slots.width + job % slots.width)));
    }
    if (slot < normals) {
      machine[0] = value;
      machine.run();
      value = machine.output(0);
    }
    slots.values[job] = value;
  }
};

struct TakeStep {
  Slots slots;
  RowProgramView step;
  const double *constants, *points;
  int point_length;
  bool inverts;

  __device__ void operator()(const Machine& machine, Index data_set) const {
    double* const data = slots.of(data_set);
    const SlotValues values{constants, points + slots.source_of(data_set) * point_length, data, slots.width};
    for (Index row = 0; row < step.rows; ++row) {
      step.load(machine, row, values);
      const std::int32_t* const outputs = step.outputs + row * step.output_count;
      if (inverts) {
        data[Index{outputs[0]} * slots.width] = quantile(machine);
        continue;
      }
      machine.run();
      for (int k = 0; k < step.output_count; ++k) data[Index{outputs[k]} * slots.width] += machine.output(k);
    }
  }

  /// The first walk over the cells finds their total, and the second stops at the level. No table is stored.
  [[nodiscard]] __device__ double quantile(const Machine& machine) const {
    const double uniform = machine[0];
    const int cells = cells_in_table(machine[1]);
    double level = kInfinity;
#pragma unroll 1
    for (int walk = 0; walk < 2; ++walk) {
      double passed = 0;
      for (int cell = 0; cell < cells; ++cell) {
        machine[0] = cell + 0.5;
        machine.run();
        const double mass = machine.output(0);
        if (passed + mass > level) return cell + (level - passed) / mass;
        passed += mass;
      }
      if (!(fabs(passed - 1) <= kMostMassError)) break;
      level = uniform * passed;
    }
    return NAN;
  }
};

/// Copies each block's last slots.
struct Keep {
  Slots slots;
  double* into;
  Index copied, kept;  ///< Of a block's numbers.

  __device__ void operator()(Index i) const {
    const Index next_block = i / copied + 1, from_end = copied - i % copied;
    into[next_block * kept - from_end] = slots.values[next_block * slots.count * slots.width - from_end];
  }
};

}  // namespace

Drawer::Drawer(Context& context, const DrawRequest& request, int width)
    : context_(context),
      simulation_(request.simulation),
      seed_(request.seed),
      first_source_(request.first_source),
      width_(width),
      blocks_each_(request.draws / width),
      coefficient_count_(request.sources.width),
      sources_(context, request.sources.values),
      constants_(context, simulation_.program->constants),
      axes_(context, simulation_.axes.values),
      projection_(context, simulation_.projection.values),
      sobol_directions_(context, request.sobol_directions.first(
                                     smaller(simulation_.program->noises(), kSobolDimensions) * kSobolBits)),
      to_normal_(context, simulation_.program->to_normal) {
  for (const DrawStep& step : simulation_.program->steps) steps_.emplace_back(context, step);
}

void Drawer::draw(Jobs blocks, double* into) const {
  const Index at_once = 1 + numbers_at_once(context_) / simulation_.program->slots / width_;
  for (Index first = blocks.first; first < blocks.last; first += at_once)
    draw_at_once({first, smaller(blocks.last, first + at_once)},
                 into + (first - blocks.first) * simulation_.kept() * width_);
}

void Drawer::draw_at_once(Jobs blocks, double* into) const {
  const SampledProgram& program = *simulation_.program;
  const Index block_length = Index{program.slots} * width_;
  const Buffer<double> values(context_, blocks.count() * block_length);
  const Slots slots{values.data(), blocks.first, program.slots, width_, blocks_each_};
  const auto from_slot = [&](Index slot) {
    return Matrices{values.data() + slot * width_, width_, block_length};
  };

  for_each_machine(context_, values.size(), to_normal_.view(),
                   Begin{slots, sobol_directions_.data(), seed_, first_source_,
                         program.axes + program.normals, program.noises(), program.first_feature()},
                   to_normal_.view().flop());
  if (program.axes > 0) {
    // With the axes as the rows of U, z + U'(wanted - U z) has the wanted components, and z's others.
    multiply_each(context_, {blocks.count(), program.axes, width_, program.normals},
                  {axes_.data(), program.normals, 0}, from_slot(program.axes), from_slot(0), -1, 1);
    multiply_each(context_, {blocks.count(), program.normals, width_, program.axes},
                  {axes_.data(), program.normals, 0, true}, from_slot(0), from_slot(program.axes), 1, 1);
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const RowProgramView step = steps_[i].view();
    const int cells = program.steps[i].usual_cells;
    for_each_machine(context_, blocks.count() * width_, step.program,
                     TakeStep{slots, step, constants_.data(), sources_.data() + simulation_.features(),
                              coefficient_count_, cells > 0},
                     step.flop() * (1 + 2 * cells));
  }

  const Index kept = Index{simulation_.kept()} * width_,
              copied = projection_.size() > 0 ? Index{program.kept_inputs} * width_ : kept;
  if (projection_.size() > 0) {
    multiply_each(context_, {blocks.count(), simulation_.features(), width_, program.features},
                  {projection_.data(), program.features, 0}, from_slot(program.first_feature()),
                  {into, width_, kept});
  }
  for_each(context_, blocks.count() * copied, Keep{slots, into, copied, kept});
}

}  // namespace pirp::cuda
