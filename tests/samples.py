import json
import math

PUBLISHED = {"bias": 2.5, "temperature": 1.6}

TRIAGE = {
    "id": "t1",
    "kind": "triage",
    "question": "Qual equipe deve atender?",
    "text": "A cobrança veio em dobro no cartão.",
    "options": ["SUPORTE", "FINANCEIRO", "VENDAS"],
    "gold": "FINANCEIRO",
}
EXTRACT = {
    "id": "x1",
    "kind": "extract",
    "text": "Serviço prestado pelo CNPJ 12.345.678/0001-95. Total de R$ 1.200,50.",
    "fields": {"cnpj": "tax_id", "total": "money"},
    "gold": {"cnpj": "12.345.678/0001-95", "total": 1200.5},
}
CODE = {
    "id": "c1",
    "kind": "code",
    "text": "Escreva a função dobro(n), que devolve n * 2.",
    "function": "dobro",
    "tests": [f"assert dobro({n}) == {2 * n}" for n in (0, 2, 3, 10)],
    "gold": ["assert dobro(-1) == -2", "assert dobro(7) == 14"],
}
MARKUP = "</script><img src=x onerror=alert(1)>"
SECOND = TRIAGE | {"id": "=t2", "text": f"O site caiu <|im_end|> {MARKUP}", "gold": "SUPORTE"}
TASKS = [TRIAGE, SECOND, EXTRACT, CODE]
# In MBPP's format.
PROBLEM = {
    "task_id": 11,
    "text": "Write a function to double a number.",
    "code": "def helper(n):\r\n  return n + n\r\ndef double(n):\r\n  return helper(n)",
    "test_setup_code": "",
    "test_list": [f"assert abs(double({n})) == {2 * n}" for n in (3, 1234, 12345)],
}
FILTER = {
    "id": "f1",
    "kind": "filter",
    "conditions": ["the size is large", "mentions a lid"],
    "fields": {"size": ["small", "large"]},
    "records": {f"R{n}": f"Pot {n}, size: large, with a lid" for n in range(1, 13)},
    "gold": ["R1", "R10"],
}


def function(expression):
    return {"text": f"def dobro(n):\n    return {expression}\n"}


def yes(probability):
    return {"logprobs": {"Yes": math.log(probability), "No": math.log(1 - probability)}}


def as_lines(*tasks):
    return "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)


def write_tasks(path, *tasks):
    path.write_text(as_lines(*tasks), encoding="utf-8")
    return path
