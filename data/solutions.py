"""Reference solutions for the Brazilian Portuguese coding tasks."""

import csv
import re
import unicodedata
from datetime import date, timedelta
from itertools import groupby


def mascara_cep(cep: str) -> str:
    return f"{cep[:5]}-{cep[5:]}"


def numero_pedido(n: int) -> str:
    return f"PED-{n:06d}"


def data_brasileira(iso: str) -> str:
    return "/".join(reversed(iso.split("-")))


def formatar_duracao(minutos: int) -> str:
    return f"{minutos // 60:02d}:{minutos % 60:02d}"


def formatar_reais(centavos: int) -> str:
    reais, resto = divmod(abs(centavos), 100)
    sinal = "-" if centavos < 0 else ""
    return f"{sinal}R$ {reais:,}".replace(",", ".") + f",{resto:02d}"


def formatar_telefone(texto: str) -> str:
    d = re.sub(r"\D", "", texto)
    return f"({d[:2]}) {d[2:-4]}-{d[-4:]}" if len(d) in (10, 11) else ""


def ocultar_conta(conta: str) -> str:
    return re.sub(r"\d(?=(?:\D*\d){4})", "*", conta)


def juntar_itens(itens: list[str]) -> str:
    if len(itens) < 2:
        return "".join(itens)
    return ", ".join(itens[:-1]) + " e " + itens[-1]


def padronizar_nome(nome: str) -> str:
    ligacoes = {"de", "da", "do", "das", "dos", "e"}
    palavras = nome.lower().split()
    return " ".join(p if i and p in ligacoes else p.capitalize() for i, p in enumerate(palavras))


def nome_de_arquivo(titulo: str) -> str:
    decomposto = unicodedata.normalize("NFD", titulo.lower())
    simples = "".join(c for c in decomposto if not unicodedata.combining(c))
    return re.sub(r"[^a-z0-9]+", "_", simples).strip("_") or "sem_nome"


def resumir_folhas(folhas: list[int]) -> str:
    partes: list[str] = []
    for _, grupo in groupby(enumerate(sorted(set(folhas))), lambda par: par[1] - par[0]):
        seguidas = [str(n) for _, n in grupo]
        partes += [f"{seguidas[0]}-{seguidas[-1]}"] if len(seguidas) >= 3 else seguidas
    return ", ".join(partes)


def abreviar_total(n: int) -> str:
    for base, unidade in ((10**9, "bi"), (10**6, "mi"), (1000, "mil")):
        if n >= base:
            inteiro, decimo = divmod(n * 10 // base, 10)
            return f"{inteiro},{decimo} {unidade}" if decimo else f"{inteiro} {unidade}"
    return str(n)


def somente_digitos(texto: str) -> str:
    return re.sub(r"\D", "", texto)


def separar_data(texto: str) -> tuple[int, int, int]:
    dia, mes, ano = map(int, texto.split("/"))
    return ano, mes, dia


def extrair_uf(local: str) -> str:
    return local.rpartition("/")[2].strip().upper()


def horario_em_minutos(texto: str) -> int:
    horas, minutos = texto.split(":")
    return int(horas) * 60 + int(minutos)


def ler_centavos(texto: str) -> int:
    reais, _, casas = texto.removeprefix("R$ ").replace(".", "").partition(",")
    return int(reais) * 100 + int(casas.ljust(2, "0"))


def ler_etiquetas(texto: str) -> list[str]:
    itens = (item.strip() for item in re.split(r"[,;]", texto.lower()))
    return list(dict.fromkeys(item for item in itens if item))


def tipo_de_placa(texto: str) -> str:
    placa = re.sub(r"[- ]", "", texto).upper()
    if re.fullmatch(r"[A-Z]{3}\d{4}", placa):
        return "antiga"
    return "mercosul" if re.fullmatch(r"[A-Z]{3}\d[A-Z]\d{2}", placa) else "erro"


def ler_tempo_gasto(texto: str) -> int:
    horas, _, minutos = texto.lower().replace(" ", "").removesuffix("min").rpartition("h")
    return int(horas or 0) * 60 + int(minutos or 0)


def expandir_paginas(texto: str) -> list[int]:
    paginas: set[int] = set()
    for trecho in texto.split(","):
        if trecho.strip():
            pontas = [int(n) for n in trecho.split("-")]
            paginas.update(range(min(pontas), max(pontas) + 1))
    return sorted(paginas)


def achar_vencimento(texto: str) -> str | None:
    for dia, mes, ano in re.findall(r"\b(\d{2})/(\d{2})/(\d{4}|\d{2})\b", texto):
        try:
            return date(int(ano if len(ano) == 4 else "20" + ano), int(mes), int(dia)).isoformat()
        except ValueError:
            continue
    return None


def ler_pedido(texto: str) -> dict[str, int]:
    totais: dict[str, int] = {}
    for item in texto.lower().split(";"):
        if partes := re.fullmatch(r"(?:(\d+)x +)?(.+)", item.strip()):
            totais[partes[2]] = totais.get(partes[2], 0) + int(partes[1] or 1)
    return {nome: total for nome, total in totais.items() if total}


def dividir_linha(linha: str) -> list[str]:
    return next(csv.reader([linha], delimiter=";"))


def digito_da_soma(codigo: str) -> int:
    return sum(map(int, codigo)) % 10


def pin_valido(pin: str) -> bool:
    return len(pin) in (4, 6) and pin.isdigit()


def anexar_controle(numero: int) -> str:
    return f"{numero}-{numero % 7}"


def lote_valido(codigo: str) -> bool:
    return codigo.startswith("LT") and len(codigo) == 6


def digito_ean(base: str) -> int:
    return -sum(int(d) * (3 if i % 2 else 1) for i, d in enumerate(base)) % 10


def confere_luhn(numero: str) -> bool:
    valores = [int(d) * (1 + i % 2) for i, d in enumerate(reversed(numero))]
    return len(numero) >= 2 and sum(v - 9 if v > 9 else v for v in valores) % 10 == 0


def dv_agencia(agencia: str) -> str:
    dv = 11 - sum(int(d) * (5 - i) for i, d in enumerate(agencia)) % 11
    return {10: "X", 11: "0"}.get(dv, str(dv))


def senha_aceita(senha: str) -> bool:
    variada = all(any(map(tipo, senha)) for tipo in (str.isupper, str.islower, str.isdigit))
    return 8 <= len(senha) <= 12 and variada and " " not in senha


def digitos_cpf(base: str) -> str:
    digitos = base.replace(".", "")
    for peso in (10, 11):
        resto = sum(int(d) * (peso - i) for i, d in enumerate(digitos)) % 11
        digitos += str(0 if resto < 2 else 11 - resto)
    return digitos[-2:]


def dv_boleto(numero: str) -> int | None:
    digitos = re.sub(r"[. ]", "", numero)
    if not digitos:
        return None
    dv = 11 - sum(int(d) * (2 + i % 8) for i, d in enumerate(reversed(digitos))) % 11
    return 1 if dv >= 10 else dv


def pis_valido(texto: str) -> bool:
    digitos = re.sub(r"[.-]", "", texto)
    if not re.fullmatch(r"\d{11}", digitos) or len(set(digitos)) == 1:
        return False
    pesos = (3, 2, 9, 8, 7, 6, 5, 4, 3, 2)
    dv = 11 - sum(int(d) * p for d, p in zip(digitos[:10], pesos, strict=True)) % 11
    return int(digitos[10]) == (0 if dv >= 10 else dv)


def patrimonio_valido(codigo: str) -> bool:
    if not re.fullmatch(r"[A-Z]{3}\d{4}[\dX]", codigo):
        return False
    soma = sum(int(c, 36) * i for i, c in enumerate(codigo[:7], 1))
    return codigo[7] == "0123456789X"[soma % 11]


def frete_da_compra(total: int) -> int:
    return 0 if total >= 20000 else 1590


def quantidade_a_repor(estoque: int, minimo: int) -> int:
    return max(minimo - estoque, 0)


def caixas_necessarias(unidades: int, capacidade: int) -> int:
    return (unidades + capacidade - 1) // capacidade


def valor_do_desconto(preco: int, percentual: int) -> int:
    return preco * percentual // 100


def total_com_atraso(valor: int, dias: int) -> int:
    return valor if dias <= 0 else valor + valor * 2 // 100 + 10 * min(dias, 30)


def dividir_parcelas(total: int, n: int) -> list[int]:
    parcela, sobra = divmod(total, n)
    return [parcela + 1] * sobra + [parcela] * (n - sobra)


def frete_por_peso(gramas: int, expresso: bool) -> int:
    if gramas <= 0:
        return 0
    return (1200 + 300 * ((gramas - 1) // 1000)) * (2 if expresso else 1)


def comissao_por_faixa(vendas: int) -> int:
    baixa, alta = min(vendas, 10000), max(vendas - 30000, 0)
    return (2 * baixa + 4 * (vendas - baixa - alta) + 6 * alta) // 100


def pagar_extras(minutos: int, tarifa: int, feriado: bool) -> int:
    if minutos <= 10:
        return 0
    comuns = 0 if feriado else min(minutos, 120)
    return tarifa * (3 * comuns + 4 * (minutos - comuns)) // 2


def custo_da_saida(lotes: list[tuple[int, int]], quantidade: int) -> int | None:
    total = 0
    for unidades, custo in lotes:
        retiradas = min(unidades, quantidade)
        total += retiradas * custo
        quantidade -= retiradas
    return None if quantidade else total


def fechar_carrinho(precos: list[int], cupom: int) -> int:
    if not precos:
        return 0
    soma = sum(p for i, p in enumerate(sorted(precos, reverse=True), 1) if i % 3)
    total = max(soma - cupom, 0)
    return total + 900 if total < 10000 else total


def data_de_pagamento(emissao: str, prazo: int, feriados: list[str]) -> str:
    dia = date.fromisoformat(emissao) + timedelta(days=prazo)
    while dia.weekday() >= 5 or dia.isoformat() in feriados:
        dia += timedelta(days=1)
    return dia.isoformat()


def rotulo_do_andar(andar: int) -> str:
    if andar == 0:
        return "T"
    return f"{andar}º" if andar > 0 else f"S{-andar}"


def coluna_da_planilha(numero: int) -> str:
    nome = ""
    while numero > 0:
        numero, resto = divmod(numero - 1, 26)
        nome = chr(ord("A") + resto) + nome
    return nome


def quebrar_aviso(texto: str, largura: int) -> list[str]:
    linhas: list[str] = []
    for palavra in texto.split():
        if linhas and len(linhas[-1]) + 1 + len(palavra) <= largura:
            linhas[-1] += " " + palavra
        else:
            linhas.append(palavra)
    return linhas


def ler_resposta(texto: str) -> bool | None:
    resposta = texto.strip().lower()
    if resposta in ("s", "sim"):
        return True
    if resposta in ("n", "não", "nao"):
        return False
    return None


def ler_dimensoes(texto: str) -> list[int] | None:
    partes = [parte.strip() for parte in texto.lower().split("x")]
    if len(partes) != 3 or not all(parte.isdecimal() and int(parte) > 0 for parte in partes):
        return None
    return [int(parte) for parte in partes]


def preencher_modelo(modelo: str, dados: dict[str, str]) -> str:
    inicio, *trechos = modelo.split("{")
    for trecho in trechos:
        chave, fecho, resto = trecho.partition("}")
        inicio += dados[chave] + resto if fecho and chave in dados else "{" + trecho
    return inicio


def letra_de_controle(numero: int) -> str:
    return "ABCDEFG"[numero % 7]


def verificador_do_cracha(numero: str) -> int:
    if len(numero) == 1:
        return int(numero)
    return sum(abs(int(numero[i]) - int(numero[i - 1])) for i in range(1, len(numero))) % 10


def recuperar_digito(codigo: str) -> int | None:
    for candidato in range(10):
        digitos = reversed(codigo.replace("?", str(candidato)))
        if sum(peso * int(digito) for peso, digito in enumerate(digitos, 1)) % 11 == 0:
            return candidato
    return None


def multa_da_biblioteca(dias: int, livros: int) -> int:
    return min(max(dias, 0) * 150, 2000) * livros


def situacao_do_aluno(notas: list[int], faltas: int) -> str:
    media = (sum(notas) - min(notas)) / (len(notas) - 1)
    if faltas > 10 or media < 5:
        return "reprovado"
    return "aprovado" if media >= 7 else "exame"


def salas_necessarias(reunioes: list[tuple[int, int]]) -> int:
    return max(
        (sum(inicio <= hora < fim for inicio, fim in reunioes) for hora, _ in reunioes), default=0
    )


def barra_de_estrelas(nota: int) -> str:
    return ("*" * min(nota, 5)).ljust(5, "-")


def linha_pontilhada(item: str, valor: str, largura: int) -> str:
    espaco = largura - len(valor)
    return item[: espaco - 2].ljust(espaco, ".") + valor


def numerar_clausulas(niveis: list[int]) -> list[str]:
    contadores: list[int] = []
    numeros = []
    for nivel in niveis:
        contadores = [*contadores, 0][:nivel]
        contadores[-1] += 1
        numeros.append(".".join(str(contador) for contador in contadores))
    return numeros


def ler_poltrona(codigo: str) -> tuple[int, str]:
    return int(codigo[:-1]), codigo[-1].upper()


def listar_mencoes(texto: str) -> list[str]:
    nomes = []
    for palavra in texto.split():
        nome = palavra[1:].rstrip(".,!?").lower()
        if palavra.startswith("@") and nome and nome not in nomes:
            nomes.append(nome)
    return nomes


def dias_de_funcionamento(texto: str) -> list[str]:
    dias = ["seg", "ter", "qua", "qui", "sex", "sab", "dom"]
    abertos: set[int] = set()
    for trecho in texto.split(","):
        pontas = trecho.split("-")
        inicio, fim = dias.index(pontas[0]), dias.index(pontas[-1])
        abertos.update((inicio + passo) % 7 for passo in range((fim - inicio) % 7 + 1))
    return [dias[indice] for indice in sorted(abertos)]


def anexar_paridade(bits: str) -> str:
    return bits + str(bits.count("1") % 2)


def lacre_confere(lacre: str) -> bool:
    base, _, controle = lacre.partition("/")
    return base.isdecimal() and controle == f"{int(base) % 89:02d}"


def selar_etiqueta(codigo: str) -> str:
    simbolos = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    base = codigo.upper().replace("-", "")
    soma = sum(posicao * simbolos.index(simbolo) for posicao, simbolo in enumerate(base, 1))
    return base + simbolos[soma % 36]


def tem_quorum(presentes: int, total: int, chamada: int) -> bool:
    return presentes * 2 > total if chamada == 1 else presentes >= 3


def vencedor_do_pregao(lances: list[tuple[str, int]], teto: int) -> str | None:
    validos = [lance for lance in lances if 0 < lance[1] <= teto]
    return min(validos, key=lambda lance: lance[1])[0] if validos else None


def gasto_com_passagens(embarques: list[int]) -> int:
    total = pago_em = gratuitos = 0
    for minuto in embarques:
        if gratuitos and minuto - pago_em <= 60:
            gratuitos -= 1
        else:
            total += 500
            pago_em, gratuitos = minuto, 2
    return total
