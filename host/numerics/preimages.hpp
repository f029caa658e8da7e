// Where a map takes the same value twice, by the Gauss-Newton method from the points of a grid.
#pragma once

#include <optional>

#include "common/run_context.hpp"
#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/sample_points.hpp"

namespace pirp::numerics {

using VectorField = std::function<std::vector<double>(const Point&)>;

class PreimageSearch {
 public:
  PreimageSearch(const Domain& domain, VectorField map, const RunContext& context);

  /// The other points at which the map has the value that it has at this one.
  [[nodiscard]] std::vector<Point> others_like(const Point& point) const;
  /// Two points with one value that differ within the first `axes` coordinates, if a search finds any.
  [[nodiscard]] std::optional<std::pair<Point, Point>> find_collision(int axes) const;

 private:
  [[nodiscard]] std::vector<Point> other_preimages(const Point& point) const;
  [[nodiscard]] bool have_one_image(const Point& a, const Point& b) const;
  void scale_images();
  /// The map, with each component scaled to vary by 1 over the grid.
  [[nodiscard]] std::vector<double> image_of(const Point& point) const;
  [[nodiscard]] Table jacobian(const Point& point, const std::vector<double>& image) const;
  [[nodiscard]] std::optional<Point> gauss_newton(Point point, const std::vector<double>& target) const;
  [[nodiscard]] bool are_separate(const Point& a, const Point& b, const std::vector<double>& target) const;

  EvenDomain even_;
  Domain domain_;  ///< The search is in its even coordinates.
  VectorField map_;
  const RunContext& context_;
  std::vector<int> axes_;  ///< The free ones.
  SearchGrid grid_;
  std::vector<double> scales_;
  std::vector<std::vector<double>> images_;  ///< Of the grid's points.
  std::vector<double> reaches_;              ///< How far the image moves within the cells around each point.
};

}  // namespace pirp::numerics
