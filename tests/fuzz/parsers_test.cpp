// Seeded mutations of sound files. A parser may accept one or throw InputError; anything else is a fault, and
// the sanitizers watch for the rest. PIRP_FUZZ_ROUNDS and PIRP_FUZZ_SEED make a longer or another run.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "host/io/read/data_file.hpp"
#include "host/io/read/row_sums.hpp"
#include "host/io/write/npy.hpp"
#include "host/io/write/zip.hpp"
#include "pirp/pirp.hpp"

namespace pirp {
namespace {

using Texts = std::vector<std::string>;

Index setting(const char* name, Index otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoll(text) : otherwise;
}

class Mutator {
 public:
  size_t below(size_t count) { return random_() % count; }

  std::string operator()(const Texts& seeds) {
    static const Texts kWords = {",",          ";",
                                 "\t",         " ",
                                 "\n",         "\r",
                                 "\"",         "'",
                                 "#",          "%",
                                 "/",          "-",
                                 "(",          ")",
                                 "[",          "]",
                                 "{",          "}",
                                 "=",          "^",
                                 "*",          "|",
                                 ":",          ".",
                                 "e",          "0",
                                 "1",          "n",
                                 "1e308",      "1e-400",
                                 "nan",        "inf",
                                 "null",       "True",
                                 "2147483648", "9223372036854775807",
                                 "\xC3",       "\xFF\xFF\xFF\x7F"};
    std::string text = seeds[below(seeds.size())];
    for (size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const size_t at = below(text.size()), length = 1 + below(12);
      const std::string &word = kWords[below(kWords.size())], &other = seeds[below(seeds.size())];
      switch (below(7)) {
        case 0:
          text[at] = static_cast<char>(below(256));
          break;
        case 1:
          text.insert(at, word);
          break;
        case 2:
          text.replace(at, word.size(), word);
          break;
        case 3:
          text.erase(at, length);
          break;
        case 4:
          text.insert(at, other.substr(below(other.size()), 4 * length));
          break;
        case 5:
          text.insert(at, below(8) == 0 ? 300 : 2, word[0]);
          break;
        default:
          text.resize(below(4) == 0 ? at : text.size());
      }
    }
    return text;
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(setting("PIRP_FUZZ_SEED", 1))};
};

void fuzz(const Texts& seeds, const std::function<void(const std::string&, Mutator&)>& parse) {
  Mutator mutate;
  Index accepted = 0;
  const Index rounds = setting("PIRP_FUZZ_ROUNDS", 2000);
  for (Index round = 0; round < rounds; ++round) {
    const std::string text = mutate(seeds);
    try {
      parse(text, mutate);
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_STRNE(error.what(), "");
    } catch (const std::exception& error) {
      FAIL() << error.what() << " in round " << round << " on " << testing::PrintToString(text);
    }
  }
  EXPECT_GT(accepted, rounds / 200) << "too few mutations get past the first check";
}

void read_channels(const std::string& bytes, Mutator& random) {
  const std::optional<bool> choices[] = {{}, {}, {}, true, false};
  for (const Matrix& matrix :
       parse_matrices(bytes, "m",
                      {random.below(4) == 0, choices[random.below(5)], choices[random.below(5)], nullptr,
                       choices[random.below(5)], random.below(2) == 0})) {
    ASSERT_TRUE(matrix.rows > 0 && matrix.columns > 0);
    ASSERT_TRUE(matrix.labels.empty() || std::ssize(matrix.labels) == matrix.rows);
    ASSERT_TRUE(matrix.rounding.empty() || std::ssize(matrix.rounding) == matrix.rows);
    check_rows(matrix, true);
  }
}

template <class T>
std::string npy(std::string_view type, const std::vector<Index>& shape, const std::vector<T>& values) {
  return io::npy_header(type, shape)
      .append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

TEST(Fuzz, TextTables) {
  fuzz({"0.5,0.5\n0.1,0.9\n",
        "Title\r\n\r\nin;a;b;Total\r\nx;0,3;0,7;1\r\n\"y \"\"\";1/4;75%;1\r\nSum;1;1;2\r\n\r\nNote\r\n",
        ",0,1\n0,1.0,0.0\n1,0.3,0.7 # c\n", " 0 1\n0 3.3e-1 6.7e-1\n1 1 0\n", "array([[45, 5],\n [5, 45]])",
        "a,b,sent\n.9,.1,x\n.1,.9,y\n", ",a,#,S\n#,4,1,5\n%,2,3,5\nS,6,4,10\n",
        "%%MatrixMarket matrix coordinate real symmetric\n%\n2 2 3\n1 1 .5\n2 1 .5\n2 2 .5\n",
        "%%MatrixMarket matrix array real general\n2 1\n1\n1\n"},
       read_channels);
}

TEST(Fuzz, DataFiles) {
  fuzz({"x,y\n-1,2.5\n3,inf\n",
        "Title;;\r\n\r\nwho;x;ok\r\n\"a \"\"\";0,3;TRUE\r\nb;25%;FALSE\r\n\r\nNote\r\n",
        ",0,1\n0,1.0,0.0\n1,0.3,0.7 # c\n", "\"x\" \"y\"\n\"1\" 3.3e-1 2\n\"2\" 1 0\n", "x\n0,5\n1\n",
        "# x y\n1 2\n"},
       [](const std::string& text, Mutator& random) {
         const std::optional<bool> choices[] = {{}, {}, {}, true, false};
         const io::ColumnTable table(io::InputFile::holding(text, "d"), choices[random.below(5)]);
         ASSERT_EQ(table.categories(table.columns().back()).places.size(), table.rows());
         const DataArray array = io::select_data(table);
         ASSERT_EQ(array.values.size(), array.rows * array.columns);
         ASSERT_TRUE(std::ranges::none_of(array.values, [](double value) { return std::isnan(value); }));
       });
}

TEST(Fuzz, Observations) {
  const std::string path = testing::TempDir() + "pirp-fuzz-" + std::to_string(getpid());
  fuzz({"x,y,s,k\na,1.5,u,3\nb,2,u,1\na,,v,2\nb,-1e3,v,7\n",
        "Title;;;\r\n\r\nX;Y;S;K\r\n0,5;low;1;2\r\n1;high;1;40\r\n1;NA;2;1\r\n",
        "x y s k\n1 0 0 1\n2 1 0 5\n2 0 1 2\n"},
       [&](const std::string& text, Mutator& random) {
         std::ofstream(path) << text;
         ObservationOptions columns{.input = {"x"}, .output = {random.below(2) == 0 ? "y" : "2"}};
         if (random.below(2) == 0) columns.count = "k";
         if (random.below(2) == 0) (random.below(2) == 0 ? columns.given : columns.output).emplace_back("s");
         if (random.below(4) == 0) columns.categories = {"y"};
         const Observations list = read_observations(path, columns);
         ASSERT_GT(inputs_of(list).rows, 0);
         constexpr size_t kReadForEachSolved = 100;
         if (random.below(kReadForEachSolved) > 0) return;
         const Result found = capacity(list, {{.threads = 1}}).results.at(0);
         ASSERT_TRUE(0 <= found.lower && found.lower <= found.upper);
       });
  std::filesystem::remove(path);
}

TEST(Fuzz, CompressedFiles) {
  Texts seeds;
  for (const auto& entry : std::filesystem::directory_iterator(PIRP_SOURCE_DIR "/tests/fuzz/compressed")) {
    std::ifstream file(entry.path());
    seeds.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  }
  std::ranges::sort(seeds);
  // Each has a checksum, so what is accepted as compressed must be whole.
  fuzz(seeds, [&](const std::string& bytes, Mutator&) {
    constexpr size_t kMagicBytes = 5;
    if (std::ranges::none_of(
            seeds, [&](const std::string& seed) { return bytes.starts_with(seed.substr(0, kMagicBytes)); }))
      return;
    const Matrix matrix = parse_matrices(bytes, "m").at(0);
    if (matrix.rows * matrix.columns != 4) return;  // Files may be joined.
    ASSERT_EQ(std::vector(matrix.values, matrix.values + matrix.rows * matrix.columns),
              (std::vector{0.125, 0.875, 0.75, 0.25}));
  });
}

TEST(Fuzz, Arrays) {
  const Texts seeds = {npy<double>("<f8", {2, 2}, {.5, .5, .1, .9}),
                       npy<float>("<f4", {2, 1, 2}, {.5, .5, 1, 0}),
                       npy<std::int16_t>(">f2", {1, 2}, {60, 0}), npy<char>("|b1", {1, 2}, {1, 0})};
  fuzz(seeds, read_channels);
  fuzz({io::zip({{"a.npy", seeds[0]}, {"b.npy", seeds[1]}})}, read_channels);
}

TEST(Fuzz, SparseArchives) {
  const auto list = [](const std::vector<Index>& values) { return npy("<i8", {std::ssize(values)}, values); };
  fuzz({"unused"}, [&](const std::string&, Mutator& mutate) {
    const std::string format = Texts{"csr", "csc", "coo", "bsr", "dia"}[mutate.below(5)];
    const auto shape = format == "bsr"   ? std::vector<Index>{4, 1, 1}
                       : format == "dia" ? std::vector<Index>{2, 2}
                                         : std::vector<Index>{4};
    Named<std::string> members = {{"format.npy", io::npy_header("|S3", {}) + format},
                                  {"shape.npy", list({2, 2})},
                                  {"data.npy", npy<double>("<f8", shape, {.5, .5, .1, .9})},
                                  {"indptr.npy", list({0, 2, 4})},
                                  {"indices.npy", list({1, 0, 0, 1})},
                                  {"row.npy", list({0, 0, 1, 1})},
                                  {"col.npy", list({0, 1, 1, 1})},
                                  {"offsets.npy", list({0, -1})}};
    std::string& bytes = members[mutate.below(members.size())].second;
    bytes = mutate({bytes});
    read_channels(io::zip(members), mutate);
  });
}

TEST(Fuzz, CostsAndGroups) {
  const std::string path = std::filesystem::temp_directory_path() / ("pirp-fuzz-" + std::to_string(getpid()));
  fuzz({"1\n2,5\n", "cost\n1\n2\n3\n", "b,1\na,2\n", ",0\n0,1.5\n1,2\n", "a;b\n1;2\n",
        npy<double>("<f8", {2}, {1, 2})},
       [&](const std::string& text, Mutator& random) {
         std::filesystem::remove(path);  // Much faster than truncating it.
         std::ofstream(path) << text;
         const Index count = 1 + random.below(3);
         Matrix channel{{count, count}};
         if (count == 2) channel.labels = channel.column_labels = {"a", "b"};
         ASSERT_EQ(
             random.below(2) == 0 ? read_costs(path, channel).size() : read_groups(path, channel).size(),
             count);
       });
  std::filesystem::remove(path);
}

TEST(Fuzz, Results) {
  fuzz(
      {R"({"format":1,"results":[{"given":{},"lower":0.1,"upper":0.2,"inputs":3,"constraints":[{"budget":1}],"prior":{"atoms":{"row":[0,2],"label":["a","b"]},"weights":[0.5,0.5]}}]})",
       R"({"format":1,"results":[{"n":2,"given":{"A":1},"lower":0,"upper":1,"covers":"grid","to_limit":{"w1":{"p":1}},"prior":{"atoms":{"p":[0,1]},"weights":[0.5,0.5]}}]})",
       R"({"format":1,"regime":"none","at":{"p":[0,1]},"pirp":{"density":[null,1]},"limit":{"atoms":{"p":[0]},"weights":[1]},"data":{"v":[1,"inf"],"X":[[1,2],[3,"-inf"]]}})",
       R"({"format":1,"results":[{"given":{},"information":1,"by_value":{"s":[0],"probability":[1],"information":[1]},"at":{"p":[0]},"f_k":[1]}]})",
       R"({"format":1,"results":[{"given":{},"lower":0.1,"upper":0.2,"inputs":2,"outputs":2,"standard_error":0.01,"estimate":{"capacity":0.1,"interval":[0,0.3],"p_value":0.5,"observations":9,"method":"m"},"prior":{"atoms":{"row":[0,1]},"weights":[0.5,0.5]}}]})",
       R"({"format":1,"regime":"regular","integers":["k"],"at":{"m":[0,1]},"jeffreys":{"density":[1,2],"log_density":[0,0.7],"normalized":false,"proper":false},"joint":{"at":{"m":[0],"s":[1]},"density":[1]}})"},
      [](const std::string& text, Mutator&) {
        const Report report = from_json(text);
        ASSERT_EQ(to_json(from_json(to_json(report))), to_json(report));
        to_text(report), render(report, ".csv");
      });
}

TEST(Fuzz, Models) {
  Texts models;
  for (const auto& entry : std::filesystem::directory_iterator(PIRP_SOURCE_DIR "/examples")) {
    std::ifstream file(entry.path());
    std::string code;
    for (std::string line; entry.path().extension() == ".toml" && std::getline(file, line);)
      code += line.starts_with('#') ? "" : line + '\n';
    if (!code.empty()) models.push_back(code);
  }
  std::ranges::sort(models);
  // These name files beside them.
  for (std::string& model : models) {
    for (size_t at = 0; (at = model.find("file = \"", at)) != std::string::npos;)
      model.insert(at += 8, PIRP_SOURCE_DIR "/examples/");
  }
  models.push_back(models[0] + "[data]\nv = [1, -2.5, inf]\nM = [[1, 2], [3, 4]]\n");
  fuzz(models, [](const std::string& text, Mutator&) {
    ranges(Model::from_text(text, "a name too long for a short string"));
  });
}

TEST(Fuzz, Expressions) {
  fuzz({"inv_logit(2 * p - 1)^2", "min(p, 1 - p) + abs(-p) / (n + 1e3)", "(p <= 0.5) * exp(-log(1 + p)) / pi",
        "sqrt(p * (1 - p))", "mean([p ^ i for i in 1:3])", "inv_logit(sum(M @ v * p) - M[1, 2] * v[2])"},
       [](const std::string& text, Mutator&) {
         ranges(Model::from_text(
             "maximize = 'I(p; t)'\nn = 3\nsubject_to = ['E(" + text +
             ") <= 1']\ndata = {v = [1, -2], M = [[1, 2], [3, 4]]}\n[parameters]\np = {range = [0, 1]}\n"
             "[statistics]\nt = 'binomial(n, " +
             text + ")'"));
       });
}

}  // namespace
}  // namespace pirp
