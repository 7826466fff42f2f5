/* The judge's fixed messages in Simplified Chinese, by their English. {n} and {m} stand for
 * numbers, and any other {name} for text, which needs fixed words on both sides of it. */

/** Each stands in the judge's source as it does here, and a test checks that. */
export const written = {
  // Building
  'the build failed; its log says why': '构建失败，原因见日志',
  'the build filled its working folder: look for a huge initialised array':
    '构建写满了工作目录：请检查是否有带初始值的超大数组',
  'the compiler took longer than the limit of {n} s': '编译用时超过了 {n} 秒的限制',
  'the compiler cannot take a file name with {a} in it: rename ':
    '编译器不接受含有 {a} 的文件名，请重命名 ',
  'the built library is unusable: ': '构建出的库无法使用：',
  ' is not defined: it must not be static, and in C++ it needs extern "C"':
    ' 未定义：它不能是 static 的，在 C++ 中还需要 extern "C"',
  " does not match the problem's prototype: ": ' 与题目的函数原型不符：',
  '. Declare it as ': '。请声明为 ',
  '. Also, ': '。此外，',

  // Running
  'compiling and running the kernel took longer than the limit of {n} s ':
    '编译并运行 kernel 的用时超过了 {n} 秒的限制',
  'the kernel took longer than the limit of {n} s ': 'kernel 用时超过了 {n} 秒的限制',
  'the job took longer than the limit of {n} s': '评测总用时超过了 {n} 秒的限制',
  'printed more than the limit of {n} MB': '的输出超过了 {n} MB 的限制',
  'filled its working folder of {n} MB': '写满了 {n} MB 的工作目录',
  'made more than the limit of {n} files': '创建的文件超过了 {n} 个的限制',
  'started more than the limit of {n} processes and threads': '启动的进程和线程超过了 {n} 个的限制',
  'used more than the limit of {n} MB of memory': '使用的内存超过了 {n} MB 的限制',
  'wrote a file over the limit of {n} MB': '写入的文件超过了 {n} MB 的限制',
  'left a thread that would not stop': '留下了无法停止的线程',
  'exited with status {n}': '以状态 {n} 退出',
  'was killed by SIG{a} ({b})': '被信号 SIG{a}（{b}）终止',
  ': it wrote to {a}, which is const': '：它写入了只读的 {a}',
  ": host code cannot use a pointer to the card's memory": '：主机代码不能使用指向显存的指针',
  ': it used a null pointer': '：它使用了空指针',
  ': look for an index out of bounds, or arrays over the 8 MB stack':
    '：请检查下标是否越界，或数组是否超出了 8 MB 的栈',
  ' was still being written after run_kernel returned: wait for every thread and process before returning':
    ' 在 run_kernel 返回后仍在被写入：返回前请等待所有线程和进程结束',
  "the device's time for the call is given as {n} µs: the work must be done on the card, by launches from the kernel's own process":
    '设备报告的调用时间为 {n} µs：计算必须在加速卡上进行，并由 kernel 自己的进程启动',
  ' (on call {n}; those before it passed)': '（第 {n} 次调用；此前的调用均已通过）',

  // Wrong answers
  ': {n} of them were never written': '：其中 {n} 个从未被写入',
  ': the kernel computed NaN for {n}; look for an overflow, or 0/0':
    '：其中 {n} 个算出了 NaN，请检查溢出或 0/0',
  ': they are about {n} times the expected values': '：它们约为期望值的 {n} 倍',
  "the problem's check rejects the output": '输出未通过题目的检查',
  "the problem's check cannot read the output: ": '题目的检查无法读取输出：',
  'a hidden case failed, and its details are withheld': '有隐藏测试点未通过，其详情不予公开',
  ". For a shipped problem, 'kjudge run' draws cases of the same kinds and shows what goes wrong":
    '。对于自带的题目，kjudge run 会生成同类测试点并显示错在哪里',

  // Python's rules
  ' is not allowed: torch may only create, view, copy and convert tensors here':
    ' 不允许使用：这里 torch 只能用于张量的创建、视图、复制和类型转换',
  ' is a library operator that does the judged work: write the kernel yourself':
    ' 是直接完成本题计算的库算子：请自己编写 kernel',
  ' is not allowed: the kernel must be written in TileLang':
    ' 不允许使用：kernel 必须用 TileLang 编写',
  ' must be a plain function, made by def with no decorator':
    ' 必须是用 def 定义、不带装饰器的普通函数',
  'a relative import is not allowed': '不允许相对导入',
  'import {a} is not allowed (only {b})': '不允许 import {a}（只能导入 {b}）',
  'the built-in {a} is not allowed': '不允许使用内置的 {a}',
  'the attribute {a} is not allowed': '不允许访问属性 {a}',
  'no .py file defines ': '没有任何 .py 文件定义 ',
  ' each define {a}: send only one': ' 都定义了 {a}：请只提交一个',
  ' does not define {a} when imported': ' 在导入时没有定义 {a}',

  // Notes on a result
  'this ran without the sandbox': '本次运行未使用沙箱',
  'this host has no card for it, so it went to emu: ': '本机没有合适的加速卡，已改用 emu：',
  'emu gives a verdict but no time and no score': 'emu 只判定对错，不计时也不计分',
  '--set changed the sizes, so this result belongs on no board':
    '--set 改变了规模，此结果不计入任何排行榜',
  'the judge and the kernel shared the only core, so the clock is coarse':
    '评测程序与 kernel 共用唯一的核心，计时较粗略',
  "this host's ulimit allows less memory than the judge's limits do, so an allocation may fail early":
    '本机 ulimit 允许的内存少于评测的限制，内存分配可能提前失败',
  'the host was busy during case {a}, so its times may be long':
    '运行测试点 {a} 时主机繁忙，测得的时间可能偏长',
  'the card stayed throttled during case {a}, so its times may be long':
    '运行测试点 {a} 时加速卡持续降频，测得的时间可能偏长',
  "in case {a} the host was faster than the board's calibration, which an organiser can renew with 'kjudge admin recalibrate'":
    '在测试点 {a} 上主机比排行榜校准时更快，管理员可用 kjudge admin recalibrate 重新校准',
  'each call of case {a} took at least {n} µs more than the device accounts for, so a server keeps this result off the board':
    '测试点 {a} 的每次调用都比设备报告的时间至少多 {n} µs，因此服务器不会让此结果上榜',
  'a time is under a third of the hardware bound, so a server keeps this result off the board':
    '有用时低于硬件理论极限的三分之一，因此服务器不会让此结果上榜',
  'as published, case {a} would accept {b}, so it was judged with ':
    '按原题设置，测试点 {a} 会接受 {b}，因此评测时改用了 ',
  'the problem is weak, and cannot tell right from wrong: case {a} accepts ':
    '本题数据较弱，无法区分对错：测试点 {a} 会接受 ',

  // Jobs that were not judged
  'you cancelled it': '你取消了此提交',
  'an organiser cancelled it': '管理员取消了此提交',
  'the node that ran this job was lost, twice; submit it again':
    '运行此任务的节点两次失联，请重新提交',
  'the server no longer has the problem ': '服务器上已没有题目 ',
  'the problem is faulty: ': '题目有误：',
  'the problem cannot be judged: ': '本题无法评测：',
  "the problem's reference gave NaN in ": '题目的参考实现算出了 NaN：',
  'the baseline is wrong on this host: ': '基线在本机上结果错误：',

  // Refused submissions
  'there is no file to judge': '没有可评测的文件',
  'there are more than {n} files, the limit': '文件数超过了 {n} 个的限制',
  'the source is over the limit of {n} bytes': '源代码超过了 {n} 字节的限制',
  ' is binary or UTF-16, not source text; save it as UTF-8':
    ' 是二进制或 UTF-16 文件，请保存为 UTF-8',
  ' is in no language that this judge runs: ': ' 不属于本评测机支持的任何语言：',
  'two files are named ': '有两个文件都名为 ',
  'no device of this server runs ': '本服务器没有设备能运行 ',
  "this server does not profile; 'kjudge run' does": '本服务器不提供性能分析，请使用 kjudge run',
  '; try again in {n} s': '，请在 {n} 秒后重试',

  // Other refusals
  'this server does not know that token': '本服务器无法识别该令牌',
  'an organiser has disabled this account': '管理员已停用此账号',
  'the organiser has made no account for ': '管理员尚未为此用户创建账号：',
  'this server has no campus sign-in': '本服务器未启用校园账号登录',
  'this request did not come through the sign-in proxy': '此请求未经过登录代理',
  'registration is closed: only an organiser can add users': '注册已关闭：只有管理员能添加用户',
  'that invitation code is unknown, used up or out of date': '该邀请码无效、已用完或已过期',
  "the display name '{a}' is taken": '昵称“{a}”已被使用',
  "the name '{a}' is taken": '用户名“{a}”已被使用',
  'a user may have {n} tokens; revoke one first': '每个用户最多有 {n} 个令牌，请先撤销一个',
  'this route is for organisers and teaching assistants': '此操作仅限管理员和助教',
  'this route is for organisers': '此操作仅限管理员',
  'only an organiser may ask about another user': '只有管理员能查询其他用户',
  'only its owner or an organiser can cancel a submission': '只有提交者或管理员能取消提交',
  "submission {n} is another user's": '提交 {n} 属于其他用户',
  'submission {n} is done already': '提交 {n} 已评测完毕',
  "there is no submission '{a}'": '没有提交“{a}”',
  "there is no contest '{a}'": '没有比赛“{a}”',
  "there is no user '{a}'": '没有用户“{a}”',
  'there is no such rejudge': '没有这次重测',
  "unknown problem '{a}'; the problems are": '没有题目“{a}”；现有题目：',
  "; did you mean '{a}'?": '；你要找的是“{a}”吗？',
  'you are not an assistant in ': '你不是此比赛的助教：',
  'that user is not a student in ': '该用户不是此比赛的学生：',
  "it is before the contest's own end, ": '该时间早于比赛本身的截止时间 ',
  'another backup, restore or export is under way': '另一项备份、恢复或导出正在进行',
  "the grade of '{a}' may yet change: a submission is waiting, is held, or needs a rejudge. The column 'unsettled' of the csv format shows all such users; --unsettled (unsettled=true) exports anyway":
    '“{a}”的成绩还可能变化：有提交仍在排队、待审或需要重测。CSV 格式的 unsettled 列标出了所有这类用户；在命令行加上 --unsettled 仍可导出',
};

/** The judge puts these together from shorter pieces. They apply after the others, in order. */
export const assembled = {
  ' is {a}, expected {b}; {n} of {m} elements {verb} wrong':
    ' 为 {a}，应为 {b}；{m} 个元素中有 {n} 个错误',
  ', all in the last column of ': '，都在最后一列，位于',
  ', all in column {n} of ': '，都在第 {n} 列，位于',
  ', all in the last {n} columns of ': '，都在最后 {n} 列，位于',
  ', all in the first {n} columns of ': '，都在前 {n} 列，位于',
  ', all in columns {n} to {m} of ': '，都在第 {n} 至 {m} 列，位于',
  ', all in ': '，都位于',
  '位于every row': '位于每一行',
  '位于the row': '位于该行',
  '位于the last row': '位于最后一行',
  '位于the last {n} rows': '位于最后 {n} 行',
  '位于the first {n} rows': '位于前 {n} 行',
  '位于rows {n} to {m}': '位于第 {n} 至 {m} 行',
  '位于row {n}': '位于第 {n} 行',
  ': they were never written': '：它们从未被写入',
  ': it was never written': '：它从未被写入',
  ': they were set to zero': '：它们被置成了零',
  ': it was set to zero': '：它被置成了零',
  ': they were left at zero': '：它们仍是初始的零',
  ': it was left at zero': '：它仍是初始的零',
  'the kernel wrote {n} elem{ending} past the end of ':
    'kernel 越界写入了 {n} 个元素，越过末尾的是 ',
  'the kernel wrote {n} elem{ending} before the start of ':
    'kernel 越界写入了 {n} 个元素，越过起点的是 ',
  'its parameter {a} is given the scalar ': '参数 {a} 收到的是标量 ',
  'its parameter {a} is given the tensor ': '参数 {a} 收到的是张量 ',
  'its parameter {a} is given nothing': '参数 {a} 收不到任何值',
  'the limit on submissions waiting or running is {n}': '排队或运行中的提交最多 {n} 个',
  'the limit on submissions in an hour is {n}': '每小时最多提交 {n} 次',
  'the limit on submissions in a day, in MB, is {n}': '每天最多提交 {n} MB',
  'the limit on submissions in a day is {n}': '每天最多提交 {n} 次',
};

/** Too common to replace in a message that has none of the above, such as a compiler's. */
export const joining = {
  'the kernel ': 'kernel ',
  'the compiler ': '编译器',
  'in run_kernel': '（在 run_kernel 中）',
  'between calls': '（在两次调用之间）',
  'while being loaded': '（在加载时）',
  'as it started': '（在启动时）',
  ' （': '（',
};
