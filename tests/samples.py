import json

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


def as_lines(*tasks):
    return "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)


def write_tasks(path, *tasks):
    path.write_text(as_lines(*tasks), encoding="utf-8")
    return path
