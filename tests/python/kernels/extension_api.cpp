// PyTorch's C++ API as extensions use it. It is built with the light headers and with the real
// ones, and each function must give the same under both.
#include <ATen/AccumulateType.h>

using torch::Tensor;

std::vector<int64_t> describe(const Tensor &x)
{
    TORCH_CHECK(x.defined() && x.dim() == 2, "wanted a matrix, not ", x.sizes())
    if (x.numel() < 0)
        std::cout << x.options() << x.dtype() << x.sizes() << std::endl;
    AT_ASSERTM(x.dtype() == torch::kFloat32 && x.scalar_type() == at::ScalarType::Float, "fp32");
    return {x.size(-1),
            x.stride(0),
            x.numel(),
            x.element_size(),
            x.t().is_contiguous(),
            x.sizes() == torch::IntArrayRef({2, 2}),
            x.sizes().slice(1).vec()[0],
            x.type().scalarType() == at::kFloat,
            x.to(torch::kHalf).dtype() != x.dtype(),
            Tensor().defined()};
}

std::vector<Tensor> create(Tensor x, int n)
{
    auto options = torch::TensorOptions().dtype(x.dtype()).device(x.device());
    std::vector<int64_t> shape = x.sizes().vec();
    shape[0] = n;
    return {torch::zeros({n, 1}, options),
            torch::full(shape, 1.5, x.options().dtype(torch::kFloat64)),
            torch::ones_like(x, torch::dtype(torch::kInt32)),
            at::empty(n, x.options()).fill_(3),
            torch::zeros({}, torch::device(x.device()).dtype(torch::kLong)),
            torch::arange(1, n, options),
            torch::tensor({1, 2}, options),
            x.new_zeros({1}),
            x.to(torch::kBFloat16).to(x.dtype()).cpu()};
}

std::vector<Tensor> compute(Tensor x, c10::optional<Tensor> bias)
{
    Tensor y = x.clone(), product = torch::empty_like(x);
    y[0][1] = 7;
    y[1] = x[0];
    y += 1;
    y.mul_(2).unsqueeze_(0);
    at::mm_out(product, x, x.transpose(0, 1));
    auto [largest, where] = x.max(1);
    return {y.view({y.size(2), -1}),
            product,
            largest + where,
            1 - x / 2 * x,
            -x.sum({0, 1}, true) + x.mean().item<float>() + x.sum(0),
            torch::cat({x, x.slice(1, 1)}, 1).narrow(1, 1, 2).contiguous(),
            torch::linear(x, x, bias),
            at::gelu(x, "tanh").softmax(-1),
            torch::conv2d(x.view({1, 1, 2, 2}), x.view({1, 1, 2, 2}), {}, 1, {1, 0}),
            torch::where(x > 2, x, x.chunk(2)[0]),
            matmul(x, x).clamp(0, 12)};
}

std::tuple<double, std::string> total(Tensor x, float scale, bool negates)
{
    double sum = 0;
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "total", [&] {
        auto at_ = x.accessor<scalar_t, 2>();
        at::acc_type<scalar_t, true> partial = x.data_ptr<scalar_t>()[0];
        sum = partial + at_[1][1];
    });
    return {sum * scale * (negates ? -1 : 1), c10::str(x.scalar_type(), x.sizes())};
}

float first(Tensor x)
{
    return *x.data_ptr<float>();
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m)
{
    m.doc() = "samples";
    m.def("describe", &describe);
    m.def("create", create, "with a docstring");
    m.def("compute", &compute);
    m.def("total", &total, py::arg("x"), py::arg("scale") = 1.0, py::arg("negates") = false);
    m.def("first", &first);
    m.def("product", [](Tensor a, Tensor b) { return a.mm(b); });
    m.def("count", [](std::vector<int> sizes, std::vector<Tensor> all) {
        return sizes.size() + all.size();
    });
    m.def("by_pointer", [](float *x) { return *x; });
}
