"""The few words that an export adds to a report, and the language that they are in."""

import re
from dataclasses import dataclass
from typing import Literal

from ...core.language import HAN_RUN, chinese_script
from ...core.report import Verdict

Language = Literal["en", "zh-Hans", "zh-Hant"]
SAMPLE_LENGTH = 1000


@dataclass(frozen=True)
class Words:
    report: str
    quotes: str
    legend: str
    page: str
    time: str
    recognised: str
    partial: str
    missing_font: str
    unfinished: str
    at_limit: str
    computation: str
    formula: str
    output: str
    inputs: str
    verdicts: dict[Verdict, str]


WORDS: dict[Language, Words] = {
    "en": Words(
        report="Report",
        quotes="Quotes",
        legend="The mark 1.2 stands for the second quote from source 1. After it, ? means uncertain and ! unsupported.",
        page="page {}",
        time="at {}",
        recognised="machine-recognised, may contain errors",
        partial="Not read in full: ",
        missing_font="Some characters appear as boxes, because the computer that made this file has no font for them. "
        "Install the Noto fonts there and export again, or export to HTML or Word.",
        unfinished="Unfinished: the research was interrupted, and this is what had been written by then.",
        at_limit="The research was ended by its limits, so this may be incomplete.",
        computation="Computation",
        formula="Computed: ",
        output="Output",
        inputs="Inputs",
        verdicts={"supported": "Supported", "uncertain": "Uncertain", "unsupported": "Unsupported"},
    ),
    "zh-Hans": Words(
        report="报告",
        quotes="引文",
        legend="标记 1.2 表示来源 1 的第二条引文；其后的 ? 表示不确定，! 表示无依据。",
        page="第 {} 页",
        time="{} 处",
        recognised="机器识别，可能有误",
        partial="未完整读取：",
        missing_font="生成本文件的电脑缺少字体，部分字符显示为方框。"
        "请安装 Noto 字体后重新导出，或改用 HTML 或 Word 格式。",
        unfinished="尚未完成：研究中途停止，以下是此前已写出的部分。",
        at_limit="研究因达到限额而结束，内容可能不完整。",
        computation="计算",
        formula="算式：",
        output="输出",
        inputs="输入",
        verdicts={"supported": "有依据", "uncertain": "不确定", "unsupported": "无依据"},
    ),
    "zh-Hant": Words(
        report="報告",
        quotes="引文",
        legend="標記 1.2 表示來源 1 的第二條引文；其後的 ? 表示不確定，! 表示無依據。",
        page="第 {} 頁",
        time="{} 處",
        recognised="機器辨識，可能有誤",
        partial="未完整讀取：",
        missing_font="產生本檔案的電腦缺少字型，部分字元顯示為方框。"
        "請安裝 Noto 字型後重新匯出，或改用 HTML 或 Word 格式。",
        unfinished="尚未完成：研究中途停止，以下是此前已寫出的部分。",
        at_limit="研究因達到限額而結束，內容可能不完整。",
        computation="計算",
        formula="算式：",
        output="輸出",
        inputs="輸入",
        verdicts={"supported": "有依據", "uncertain": "不確定", "unsupported": "無依據"},
    ),
}


def is_chinese(text: str) -> bool:
    return len("".join(HAN_RUN.findall(text))) > len(re.findall("[A-Za-z]+", text))


def chinese_variant(*texts: str) -> Language:
    """Return the script of the first text whose characters tell the two scripts apart."""
    for text in texts:
        script = chinese_script("".join(HAN_RUN.findall(text))[:SAMPLE_LENGTH])
        if script == "Traditional Chinese":
            return "zh-Hant"
        if script == "Simplified Chinese":
            break
    return "zh-Hans"
