// The information in a channel's rows, J = sum of grad p grad p' / p, by central differences.
#include <numeric>

#include "host/asymptotics/stated/information.hpp"

namespace pirp::asymptotics {
namespace {

/// A step is this share of the distance over which the rows change. Its error is the square of that, and
/// their rounding over it is about as small.
constexpr double kStepShare = 1e-4;
/// A step that turns out longer than this, in standard errors, is taken again.
constexpr double kLongestStep = 10 * kStepShare;
/// A step that leaves the domain is halved so often at most.
constexpr int kMostHalvings = 40;
/// In nanoseconds: of making a channel at all, and of one of its columns here.
constexpr double kChannelCallWork = 2e4, kColumnWork = 3;

class ChannelInformation final : public StatedInformation {
 public:
  ChannelInformation(FineChannel channel, Domain domain)
      : channel_(std::move(channel)), domain_(std::move(domain)) {}

  void add(std::span<const double> parameters, double weight, InformationSum& into) override {
    const Point point = to_point(parameters.first(dimension()));
    Point steps(dimension());
    for (int k = 0; k < dimension(); ++k) {
      if (!((steps[k] = first_step(point, k)) > 0)) return into.add(Point(dimension(), NAN), 1);
    }
    Table slopes = whitened_slopes(point, steps);
    bool is_too_long = false;
    for (int k = 0; k < dimension(); ++k) {
      const double length = steps[k] * std::sqrt(std::inner_product(slopes[k].begin(), slopes[k].end(),
                                                                    slopes[k].begin(), 0.0));
      if (length > kLongestStep) steps[k] *= kStepShare / length;
      is_too_long |= length > kLongestStep;
    }
    if (is_too_long) slopes = whitened_slopes(point, steps);
    std::vector<ColumnTerm> terms(dimension());
    for (int k = 0; k < dimension(); ++k) terms[k] = {k, {&kOne}, {slopes[k].data(), 1}};
    into.add(terms, slopes.width, std::sqrt(weight));
  }

  std::vector<double> signature(std::span<const double> parameters, int count) override {
    Table row = rows_at({dimension(), to_point(parameters.first(dimension()))});
    for (double& mass : row.values) mass = std::sqrt(mass);
    return projections(row.values, count);
  }

  [[nodiscard]] double work() const override {
    const double of_row = channel_.work_per_row + kColumnWork * static_cast<double>(channel_.columns);
    return kChannelCallWork + (2 * dimension() + 1) * of_row;
  }

 private:
  static constexpr double kOne = 1;

  [[nodiscard]] int dimension() const { return static_cast<int>(domain_.axes.size()); }

  /// A law may degenerate on the domain's border, so the rows can change over the distance to it.
  [[nodiscard]] double first_step(Point point, int k) const {
    const double here = point[k];
    const auto [low, high] = domain_.axes[k].smooth_stretch(here);
    double room = std::min({here - low, high - here, domain_.axes[k].smooth_length(here)});
    const auto is_inside = [&](double offset) {
      point[k] = here + offset;
      return domain_.contains(point);
    };
    for (int halving = 0; !is_inside(room) || !is_inside(-room); ++halving, room /= 2) {
      if (halving == kMostHalvings) return 0;
    }
    return (here + kStepShare * room) - here;
  }

  [[nodiscard]] Table rows_at(const Table& points) const {
    const Index outputs = channel_.columns;
    Table rows{static_cast<int>(outputs), std::vector<double>(points.size() * outputs)};
    channel_.rows(points)->read(0, points.size(), rows.values);
    return rows;
  }

  /// For each parameter, the slope of p over its square root.
  [[nodiscard]] Table whitened_slopes(const Point& point, const Point& steps) const {
    Table points{dimension(), point};
    for (int k = 0; k < 2 * dimension(); ++k) {
      points.push_back(point);
      points[k + 1][k / 2] += k % 2 == 0 ? steps[k / 2] : -steps[k / 2];
    }
    const Table rows = rows_at(points);
    Table slopes{rows.width, std::vector<double>(static_cast<std::size_t>(dimension()) * rows.width)};
    for (int k = 0; k < dimension(); ++k) {
      const std::span<const double> above = rows[2 * k + 1], below = rows[2 * k + 2];
      const double span = points[2 * k + 1][k] - points[2 * k + 2][k];
      for (Index j = 0; j < rows.width; ++j) {
        // A cell that one of the rows has dropped is negligible in all.
        if (rows[0][j] > 0 && above[j] > 0 && below[j] > 0)
          slopes[k][j] = (above[j] - below[j]) / span / std::sqrt(rows[0][j]);
      }
    }
    return slopes;
  }

  FineChannel channel_;
  Domain domain_;
};

}  // namespace

std::unique_ptr<StatedInformation> channel_information(FineChannel channel, Domain domain) {
  return std::make_unique<ChannelInformation>(std::move(channel), std::move(domain));
}

}  // namespace pirp::asymptotics
