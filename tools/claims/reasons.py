"""Why a claim is not supported, where code and not a model gives the reason."""

from ...core.language import chinese_script, in_script

REASONS = {
    "no passage": (
        "Its bracket is a value, or names no passage that exists.",
        "方括号里是一个值，或者不指向任何存在的段落。",
    ),
    "no source": ("It states a fact and cites no source.", "这句话陈述了事实，但没有引用来源。"),
    "no text": ("The source has no text.", "来源没有文字。"),
    "not stated": ("The source does not say this.", "来源没有这样说。"),
    "other figure": ("The source says this of {}, not of {}.", "来源给出的是 {}，而不是 {}。"),
    "arithmetic": ("The source's figures give {}, not {}.", "按来源的数字计算应为 {}，而不是 {}。"),
    "missing": ("The source does not have {} in so many words.", "来源中没有直接出现 {}。"),
    "struck": ("The source has struck this out.", "来源已将这部分内容划掉。"),
    "wording": ("The wording alone cannot settle it.", "仅凭字面无法判断。"),
    "opening": ("It leaves out how the source's sentence begins.", "它略去了来源句子的开头。"),
    "unsure": ("The model could not confirm it.", "模型未能确认这一说法。"),
    "in part": (
        "The evidence is too long, and the part that was read lacks it.",
        "证据过长，已读的部分不支持这一说法。",
    ),
    # These say why the judge gave no usable verdict.
    "limit": ("The run's limits left no room for the check.", "运行限额已用完，未能核查。"),
    "overflow": ("The passages do not fit the judge's context.", "段落超出了核查模型的上下文长度。"),
    "refusal": ("The judge's request was refused.", "核查请求遭到拒绝。"),
    "cut": ("The judge's reply was cut off.", "核查模型的回复被截断。"),
    "empty": ("The judge's reply was empty.", "核查模型的回复为空。"),
    "unreadable": ("The judge's reply gave no verdict.", "核查模型的回复中没有结论。"),
    "no quote": ("The judge gave no words of the cited source.", "核查模型没有给出所引来源中的原文。"),
    "bad formula": ("The judge's formula does not fit the cited figures.", "核查模型的算式与所引数字不符。"),
}


def reason(name: str, claim: str, *values: str) -> str:
    """The reason is in Chinese if the claim is."""
    english, chinese = REASONS[name]
    if script := chinese_script(claim):
        return in_script(chinese, script).format(*values)
    return english.format(*values)
