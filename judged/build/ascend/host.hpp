// Stands for CANN's operator framework in a project's op_host sources: the tiling data, the context
// that a tiling function reads, and OpDef, of which only the tiling function and the attributes
// matter here. judged/build/ascend/project.c generates the run_kernel that calls kjudge::plan.
#pragma once

#include <acl/acl.h>
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

namespace ge
{
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;
enum DataType {
    DT_FLOAT = 0, DT_FLOAT16 = 1, DT_INT8 = 2, DT_INT32 = 3, DT_UINT8 = 4, DT_INT16 = 6,
    DT_INT64 = 9, DT_DOUBLE = 11, DT_BOOL = 12, DT_BF16 = 27, DT_UNDEFINED = 28,
};
enum Format { FORMAT_ND = 2 };
} // namespace ge

namespace fe
{
struct PlatFormInfos;
}

namespace gert
{
struct Shape {
    std::vector<int64_t> dims;

    size_t GetDimNum() const { return dims.size(); }
    int64_t GetDim(size_t index) const { return dims.at(index); }
    int64_t operator[](size_t index) const { return dims.at(index); }
    void SetDimNum(size_t count) { dims.resize(count); }
    void SetDim(size_t index, int64_t size) { dims.at(index) = size; }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (int64_t dim : dims)
            size *= dim;
        return size;
    }
};

// Also a tensor, and its description.
struct StorageShape {
    ge::DataType type;
    Shape shape;

    const Shape &GetStorageShape() const { return shape; }
    const Shape &GetOriginShape() const { return shape; }
    int64_t GetShapeSize() const { return shape.GetShapeSize(); }
    ge::DataType GetDataType() const { return type; }
};
using Tensor = StorageShape;
using CompileTimeTensorDesc = StorageShape;

struct Attribute {
    std::string name;
    float real;
    int64_t integer;
    bool truth;

    Attribute &set(double value)
    {
        real = float(value), integer = int64_t(value), truth = value != 0;
        return *this;
    }
    Attribute &AttrType(int) { return *this; }
    Attribute &Float(float value = 0) { return set(value); }
    Attribute &Int(int64_t value = 0) { return set(double(value)); }
    Attribute &Bool(bool value = false) { return set(value); }
};

struct RuntimeAttrs {
    std::deque<Attribute> all;

    const float *GetFloat(size_t i) const { return i < all.size() ? &all[i].real : nullptr; }
    const int64_t *GetInt(size_t i) const { return i < all.size() ? &all[i].integer : nullptr; }
    const bool *GetBool(size_t i) const { return i < all.size() ? &all[i].truth : nullptr; }
    template <class T> const T *GetAttrPointer(size_t i) const
    {
        if constexpr (std::is_same_v<T, float>)
            return GetFloat(i);
        else if constexpr (std::is_same_v<T, bool>)
            return GetBool(i);
        else
            return reinterpret_cast<const T *>(GetInt(i));
    }
};

// As the card gets it: the key lies just before the data.
struct TilingData {
    uint64_t unused[7], key;
    char data[2048];
    size_t size;

    void *GetData() { return data; }
    size_t GetCapacity() const { return sizeof data; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t bytes) { size = bytes; }
};

struct TilingContext {
    std::vector<StorageShape> inputs, outputs;
    RuntimeAttrs attributes;
    TilingData tiling;
    uint32_t blocks;
    size_t workspaces[16];

    static const StorageShape *at(const std::vector<StorageShape> &tensors, size_t i)
    {
        return i < tensors.size() ? &tensors[i] : nullptr;
    }
    const StorageShape *GetInputShape(size_t i) const { return at(inputs, i); }
    const StorageShape *GetInputTensor(size_t i) const { return at(inputs, i); }
    const StorageShape *GetInputDesc(size_t i) const { return at(inputs, i); }
    const StorageShape *GetOutputShape(size_t i) const { return at(outputs, i); }
    const StorageShape *GetOutputDesc(size_t i) const { return at(outputs, i); }
    const RuntimeAttrs *GetAttrs() const { return &attributes; }
    const char *GetNodeName() const { return "run_kernel"; }
    fe::PlatFormInfos *GetPlatformInfo() { return reinterpret_cast<fe::PlatFormInfos *>(this); }
    TilingData *GetRawTilingData() { return &tiling; }
    template <class T> T *GetTilingData()
    {
        static_assert(sizeof(T) <= sizeof tiling.data, "the tiling data is over 2 KB");
        return static_cast<T *>(tiling.GetData());
    }
    size_t *GetWorkspaceSizes(size_t) { return workspaces; }
    uint32_t GetBlockDim() const { return blocks; }
    ge::graphStatus SetBlockDim(uint32_t count) { return blocks = count, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetTilingKey(uint64_t key) { return tiling.key = key, ge::GRAPH_SUCCESS; }
};

// The problem gives the outputs' shapes and types, so the functions that infer them only compile.
struct InferShapeContext {
    const Shape *GetInputShape(size_t) const { return nullptr; }
    Shape *GetOutputShape(size_t) { return nullptr; }
    const RuntimeAttrs *GetAttrs() const { return nullptr; }
};

struct InferDataTypeContext {
    ge::DataType GetInputDataType(size_t) const { return ge::DT_UNDEFINED; }
    ge::graphStatus SetOutputDataType(size_t, ge::DataType) { return ge::GRAPH_SUCCESS; }
};
} // namespace gert

namespace kjudge
{
inline void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        _Exit(1);
    }
}
} // namespace kjudge

namespace platform_ascendc
{
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB };

struct PlatformAscendC {
    explicit PlatformAscendC(fe::PlatFormInfos *) {}

    static uint32_t ask(aclrtDevAttr which)
    {
        int64_t value = 0;
        kjudge::require(aclrtGetDeviceInfo(0, which, &value) == 0, "ACL does not know the card");
        return uint32_t(value);
    }
    uint32_t GetCoreNumAiv() const { return ask(ACL_DEV_ATTR_VECTOR_CORE_NUM); }
    uint32_t GetCoreNumAic() const { return ask(ACL_DEV_ATTR_AICORE_CORE_NUM); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    // A 910B's.
    void GetCoreMemSize(CoreMemType memory, uint64_t &bytes) const
    {
        const uint64_t kilobytes[] = {64, 64, 128, 512, 0, 192};
        bytes = memory == CoreMemType::L2 ? ask(ACL_DEV_ATTR_L2_CACHE_SIZE)
                                          : kilobytes[int(memory)] << 10;
    }
};
} // namespace platform_ascendc

namespace ops
{
enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

struct OpParamDef {
    OpParamDef &ParamType(Option) { return *this; }
    OpParamDef &DataType(std::vector<ge::DataType>) { return *this; }
    OpParamDef &Format(std::vector<ge::Format>) { return *this; }
    OpParamDef &UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef &AutoContiguous() { return *this; }
};

struct OpAICoreDef {
    ge::graphStatus (*tile)(gert::TilingContext *) = nullptr;

    OpAICoreDef &SetTiling(decltype(tile) function) { return tile = function, *this; }
    OpAICoreDef &AddConfig(const char *) { return *this; }
};

struct OpDef {
    OpParamDef tensor;
    OpAICoreDef core;
    gert::RuntimeAttrs attributes;
    size_t input_count = 0, output_count = 0;

    explicit OpDef(const char *) {}
    OpParamDef &Input(const char *) { return input_count++, tensor; }
    OpParamDef &Output(const char *) { return output_count++, tensor; }
    gert::Attribute &Attr(const char *name)
    {
        return attributes.all.emplace_back(gert::Attribute{name, 0, 0, false});
    }
    OpAICoreDef &AICore() { return core; }
    OpDef &SetInferShape(ge::graphStatus (*)(gert::InferShapeContext *)) { return *this; }
    OpDef &SetInferDataType(ge::graphStatus (*)(gert::InferDataTypeContext *)) { return *this; }
};
} // namespace ops

namespace kjudge
{
inline const ops::OpDef *definition;

struct Scalar {
    const char *name;
    double value;
};

struct Launch {
    uint32_t blocks;
    uint8_t *workspace, *tiling;
};

inline uint8_t *allocate(size_t bytes)
{
    void *block = nullptr;
    require(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST) == 0,
            "the card has no room for the workspace");
    return static_cast<uint8_t *>(block);
}

// CANN passes tiling data with the launch. Here it is copied only when it changes, which is in a
// case's first call, so that no timed call has a copy in its span.
inline Launch plan(std::vector<gert::StorageShape> inputs, std::vector<gert::StorageShape> outputs,
                   std::vector<Scalar> scalars)
{
    require(definition && definition->core.tile, "the OpDef does not call AICore().SetTiling");
    require(definition->input_count == inputs.size() && definition->output_count == outputs.size(),
            "the OpDef must have the problem's inputs and outputs, in the problem's order");
    gert::TilingContext context{inputs, outputs, definition->attributes, {}, 0, {}};
    for (gert::Attribute &attribute : context.attributes.all) {
        for (const Scalar &scalar : scalars) {
            if (attribute.name == scalar.name)
                attribute.set(scalar.value);
        }
    }
    require(definition->core.tile(&context) == ge::GRAPH_SUCCESS, "the tiling function failed");

    static gert::TilingData sent;
    static uint8_t *tiling, *workspace;
    static size_t workspace_bytes;
    if (!tiling || memcmp(&sent, &context.tiling, sizeof sent) != 0) {
        sent = context.tiling;
        tiling = tiling ? tiling : allocate(sizeof sent);
        require(aclrtMemcpy(tiling, sizeof sent, &sent, sizeof sent, ACL_MEMCPY_HOST_TO_DEVICE) == 0,
                "the tiling data could not be copied to the card");
    }
    if (context.workspaces[0] > workspace_bytes) {
        if (workspace)
            aclrtFree(workspace);
        workspace = allocate(workspace_bytes = context.workspaces[0]);
    }
    return {context.blocks, workspace, tiling + offsetof(gert::TilingData, data)};
}
} // namespace kjudge

#define OP_ADD(type, ...)                                                                          \
    static const type kjudge_##type(#type);                                                        \
    [[maybe_unused]] static const bool kjudge_has_##type = (kjudge::definition = &kjudge_##type)

// The fields lie as in the plain struct that kernel.hpp makes of the same lines.
#define BEGIN_TILING_DATA_DEF(type)                                                                \
    struct type {                                                                                  \
        size_t GetDataSize() const { return sizeof *this; }                                        \
        void SaveToBuffer(void *to, size_t room) const                                             \
        {                                                                                          \
            kjudge::require(sizeof *this <= room, "the tiling data is over 2 KB");                 \
            memcpy(to, this, sizeof *this);                                                        \
        }                                                                                          \
        type() { memset(static_cast<void *>(this), 0, sizeof *this); }
#define TILING_DATA_FIELD_DEF(type, name)                                                          \
    type name##_;                                                                                  \
    void set_##name(type value) { name##_ = value; }                                               \
    type get_##name() const { return name##_; }
#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                               \
    type name##_[count];                                                                           \
    void set_##name(const type *values) { memcpy(name##_, values, sizeof name##_); }               \
    type *get_##name() { return name##_; }
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(operator_type, type)
