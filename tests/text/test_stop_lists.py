"""Each list that is claimed, against a sentence. Its content words are marked with a star."""

import pytest

from app.text.language.languages import NAMES
from app.text.language.stop_words import has_stop_list
from tests.text.support import known, learn

SENTENCES = {
    "af": "Ek kon nog nie my *pakkie of *rekening kry nie",
    "ar": "أنا لدي *مشكلة في *الحساب ولم يتم *الدفع",
    "bg": "Моля, аз още не мога да *платя за това",
    "bn": "আমি আমার *পার্সেল পাইনি এবং এটি *ভাঙা",
    "br": "N'eo ket ma *pakad gant ar *restr",
    "ca": "Encara no puc *pagar amb la meva *targeta",
    "cs": "Prosím, můj *balík ještě není tady a já nemohu *platit",
    "da": "Jeg kan ikke *betale med mit *kort, og det er uden *grund",
    "de": "Bitte, ich habe für die *Rechnung noch kein *Geld",
    "el": "Το *δέμα μου δεν είναι εδώ και ΔΕΝ ΕΧΩ *κάρτα",
    "en": "I haven't had my *parcel and it should've been here",
    "eo": "Mi ne povas *pagi per mia *karto",
    "es": "Todavía no tengo el *paquete y no puedo *pagar",
    "et": "Ma ei saa oma *kaardiga *maksta ja *pakk ei ole veel siin",
    "eu": "Ezin dut nire *txartela *erabili eta ez dago hemen",
    "fa": "*بسته من هنوز اينجا نيست و نمی‌توانم با *کارت",
    "fi": "Minun *pakettini ei ole vielä täällä ja se on *rikki",
    "fr": "Je n'ai toujours pas mon *colis et c'est déjà *payé",
    "ga": "Níl mo *chárta agam fós agus tá sé *briste",
    "gl": "Aínda non teño o meu *paquete e xa está *pagado",
    "gu": "મારું *પાર્સલ હજુ નથી અને તે *મોડું છે",
    "he": "*החבילה שלי עדיין לא כאן ואני לא יכול *לשלם",
    "hi": "मेरा *पार्सल अभी तक नहीं है और मुझे *रिफंड चाहिए जी",
    "hr": "Moj *paket još nije tu i ne mogu *platiti",
    "hu": "A *csomag még nincs itt, és nem tudok *fizetni",
    "hy": "Իմ *ծանրոցը դեռ չի *եկել և ես չեմ կարող",
    "id": "*Paket saya belum ada dan tidak bisa *bayar dong kak",
    "it": "Non ho ancora il mio *pacco e la *carta è *bloccata",
    "ja": "*返金をお願いいたします。よろしくお願いします",
    "ko": "저는 아직 *환불을 못 했습니다. *배송이 너무 *지연됩니다",
    "ku": "*Pakêta min hîn *nehat û ez nikarim bi *kartê",
    "lt": "Aš dar negaliu *mokėti iš savo *kortelės dėl šios *klaidos",
    "lv": "Es vēl nevaru *maksāt, jo mana *karte nav šī",
    "mr": "माझे *पार्सल अजून नाही आणि मला *परतावा",
    "ms": "*Bungkusan saya masih belum ada dan tak boleh *bayar",
    "ne": "मेरो *पार्सल अझै छैन र यो *ढिलो भयो",
    "nl": "Ik heb mijn *pakket nog niet en kan niet *betalen",
    "no": "Jeg har ikke *pakken min, og kan ikke *betale",
    "pl": "Proszę, mojej *paczki jeszcze nie ma i nie mogę *zapłacić",
    "pt": "Ainda não tenho a minha *encomenda e não posso *pagar",
    "ro": "Și așa nu am *coletul, şi aşa trebuie să *plătesc",
    "ru": "Моей *посылки ещё нет, и я не могу *платить",
    "sk": "Môj *balík ešte nie je tu a nemôžem *platiť",
    "sl": "Mojega *paketa še ni in ne morem *plačati",
    "sr": "Мој *пакет још није *стигао, a ja ne mogu da *platim",
    "sv": "Jag har inte mitt *paket och kan inte *betala",
    "sw": "*Kifurushi bado si hapa na *kadi yangu",
    "ta": "எனது *பார்சல் இன்னும் இல்லை மற்றும் நான் *பணம் வேண்டும்",
    "th": "ผมยังไม่ได้ *สินค้า เลยครับ ขอ *เงิน หน่อยนะคะ",
    "tl": "Wala pa po ang aking *padala at hindi ako *makabayad",
    "tr": "Benim *kargom hâlâ yok ve bu bir *hata değil",
    "uk": "Я ще не можу *платити на *сайті, і це не моя *картка",
    "ur": "میں نے ابھی تک *پارسل نہیں کیا اور یہ *خراب ہے",
    "vi": "Tôi vẫn chưa có *tiền và *thẻ của tôi bị *khóa ạ",
    "zh": "请问我的*包裹还没有到吗？谢谢",
}


def test_every_claimed_list_has_a_sentence():
    assert set(filter(has_stop_list, NAMES)) == SENTENCES.keys()


@pytest.mark.slow
@pytest.mark.parametrize(("language", "sentence"), SENTENCES.items())
def test_only_content_words_are_left(language, sentence):
    text = sentence.replace("*", "")
    tokens = learn([text], language=language).pipeline.tokens(text)
    stars = [n for n, character in enumerate(sentence) if character == "*"]
    expected = [text[place - n :] for n, place in enumerate(stars)]
    assert [text[token.start :] for token in tokens if token.kind == "known"] == expected


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("ko", "배송 배송이 배송은 배송을 배송도 배송에서는 배송입니다"),
        ("ko", "앱 앱이 앱은 앱을"),
        ("ko", "고양이 고양이가 고양이를"),
        ("he", "משלוח המשלוח והמשלוח במשלוח"),
        ("bn", "পার্সেল পার্সেলটি পার্সেলের"),
        ("el", "κάρτα ΚΑΡΤΑ"),
        ("vi", "khóa khoá"),
    ],
)
def test_what_is_attached_makes_no_other_word(language, forms):
    assert len(learn([forms], language=language).pipeline.words) == 1


def test_vietnamese_compounds_stay_whole():
    text = "Vui lòng kiểm tra, thanh toán bị từ chối trên thiết bị của tôi"
    words = ["kiểm tra", "thanh toán", "từ chối", "thiết bị"]
    learned = learn([text])
    assert known(learned.pipeline, text) == words
    assert learned.counts.sum() == len(words)
